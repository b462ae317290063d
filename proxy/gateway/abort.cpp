#include "proxy/gateway/abort.hpp"

#include "proxy/gateway/fallback.hpp"
#include "proxy/net/loop.hpp"

namespace firn::proxy::gateway {
namespace {

using snowflake::Channel;

/// After a delay of firn's making, so that an abort can pass it.
bool may_be_on_its_way(const Statement& statement) {
    const auto progress = statement->lock();
    const ledger::Decision& decision = progress->decision;
    const bool is_unanswered = decision.outcome == ledger::Outcome::pending && decision.query_id.empty();
    const Attempts& attempts = progress->attempts;
    const bool was_refused = attempts.sent > 0 && attempts.sent == attempts.turned_away;
    return is_unanswered && !was_refused && (decision.was_resent() || decision.compiled_first);
}

Task<net::Response> cancel_on_arrival(Channel& channel, net::Request& http, const Statement& statement) {
    constexpr int most_attempts = 5;
    constexpr Duration pause{200};
    for (int attempt = 1;; ++attempt) {
        bool found_nothing = false;
        const Channel::Reader read_reply = [&](const std::string& text) {
            found_nothing = json::Document(text)["code"].string() == snowflake::nothing_to_cancel;
        };
        net::Response response = co_await channel.send(http, read_reply);
        if (!found_nothing || attempt == most_attempts || !may_be_on_its_way(statement)) {
            co_return std::move(response);
        }
        co_await net::sleep_for(pause);
    }
}

}  // namespace

Task<> read_abort(Channel& channel, AbortRequest& abort) {
    const Channel::Reader read_body = [&](const std::string& text) {
        const json::Document document(text);
        abort.request_id = document["requestId"].string();
        abort.sql = document["sqlText"].string();
        abort.body = text;
    };
    co_await channel.read_request(abort.http, read_body);
}

Task<net::Response> relay_abort(Channel& channel, AbortRequest& abort, const Statement& statement) {
    const Progress progress = statement->copy();
    std::vector<json::Edit> edits;
    if (progress.decision.was_resent()) {
        edits.push_back({"requestId", json::quote(fallback_id(abort.request_id))});
    } else if (progress.decision.action == ledger::Action::rewritten && progress.analysis &&
               progress.analysis->original == abort.sql) {
        edits.push_back({"sqlText", progress.analysis->quoted_rewrite});
    } else if (!progress.decision.compiled_first) {
        co_return co_await channel.relay(abort.http);
    }
    net::Request mapped = co_await channel.edited(abort.http, abort.body, edits);
    co_return co_await cancel_on_arrival(channel, mapped, statement);
}

}  // namespace firn::proxy::gateway
