#include "proxy/gateway/running_uses.hpp"

#include "proxy/base/text.hpp"
#include "proxy/snowflake/query_figures.hpp"

namespace firn::proxy::gateway {
namespace {

using snowflake::Session;
using State = snowflake::Reply::State;

constexpr std::size_t most_followed = 16;
constexpr std::chrono::seconds check_timeout{2};
/// In place of a query id, for statements that firn has lost track of. It stays until the session ends.
constexpr std::string_view untracked;

void add(Session& session, std::string_view query_id) {
    if (!contains(session.running_uses, query_id)) {
        session.running_uses.emplace_back(query_id);
    }
}

}  // namespace

void RunningUses::follow(const SharedSession& shared, const snowflake::Reply& reply) {
    if (reply.state == State::succeeded) {
        return;
    }
    sessions_.change(shared, [&](Session& session) {
        session.context_in_doubt = true;  // Another statement's reply may have settled it meanwhile.
        if (reply.state == State::running && !contains(session.running_uses, untracked)) {
            add(session, session.running_uses.size() < most_followed ? reply.query_id : untracked);
        }
    });
}

Task<> RunningUses::check_oldest(const Submission& submission) {
    const Session& session = submission.caller.session;
    if (session.running_uses.empty() || !session.identified || contains(session.running_uses, untracked)) {
        return Task<>::done();
    }
    return check(submission, session.running_uses.front());
}

Task<> RunningUses::check(const Submission& submission, std::string query_id) {
    net::Request request =
        snowflake::query_figures_request(query_id, submission.http.headers.get("Authorization"));
    request.timeout = check_timeout;
    bool has_ended = false;
    const snowflake::Channel::Reader read = [&](const std::string& text) {
        const std::optional<snowflake::QueryFigures> figures = snowflake::read_query_figures(text);
        has_ended = figures && figures->has_ended;
    };
    bool is_answered = false;
    try {
        const net::Response response = co_await channel_.send(request, read);
        is_answered = response.status == 200;
    } catch (const net::Error&) {
        is_answered = false;
    }
    sessions_.change(submission.caller.shared, [&](Session& session) {
        if (!is_answered) {
            add(session, untracked);  // Asking again would delay every statement.
        } else if (has_ended) {
            std::erase(session.running_uses, query_id);
        }
    });
}

}  // namespace firn::proxy::gateway
