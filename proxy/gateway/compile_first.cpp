#include "proxy/gateway/compile_first.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/gateway/fallback.hpp"
#include "proxy/net/loop.hpp"

namespace firn::proxy::gateway {
namespace {

using ledger::Action;
using ledger::Decision;
using snowflake::Answer;
using snowflake::Api;
using snowflake::Channel;
using snowflake::Session;
using State = snowflake::Reply::State;

/// Snowflake may hold the statement itself for 45 s, and Python's driver tries again after 60 s.
constexpr std::chrono::seconds compile_timeout{10};

/// It outlives a statement that stops waiting for it.
struct Check {
    net::Request request;
    Answer answer;
};

Task<> ask(Channel& channel, std::shared_ptr<Check> check) {
    Session ignored;
    try {
        check->answer = co_await channel.ask(check->request, Api::driver, ignored);
    } catch (const std::exception&) {
        check->answer = Answer();
    }
}

/// Unset if the statement could wait no longer.
Task<std::optional<Answer>> compile(Channel& channel, Submission& submission, const std::string& sql,
                                    const std::function<bool()>& cannot_wait) {
    const std::vector<json::Edit> edits = submission.request.edits_to_compile(sql);
    const auto check = std::make_shared<Check>();
    check->request = co_await channel.edited(submission.http, submission.request.body, edits);
    check->request.replace_parameter("requestId", random_uuid());
    // With this, JDBC lets Snowflake run what it describes.
    check->request.replace_parameter("combinedDescribe", "false");
    check->request.timeout = compile_timeout;
    const std::function<Task<>()> start = [&channel, check] { return ask(channel, check); };
    const bool was_answered = co_await net::finishes_unless(start, cannot_wait);
    if (!was_answered) {
        co_return std::nullopt;
    }
    co_return std::move(check->answer);
}

void forward(Decision& decision, const Reason& reason) {
    decision.action = Action::forwarded;
    give_reason(decision, reason);
}

void take_in(Decision& decision, const snowflake::Reply& reply) {
    if (!reply.query_id.empty()) {
        decision.other_ids.push_back(reply.query_id);
    }
    if (reply.state == State::did_not_compile) {
        decision.action = Action::fell_back;
        give_reason(decision, reasons::did_not_compile);
        decision.rewrite_query_id = reply.query_id;
        decision.rewrite_error_code = reply.code;
    } else if (reply.code == snowflake::was_cancelled) {
        // As by SYSTEM$CANCEL_ALL_QUERIES, which found the check in the statement's place.
        forward(decision, reasons::cancelled);
    } else if (reply.state != State::succeeded) {
        forward(decision, reasons::compile_check_failed);
    }
}

}  // namespace

Task<std::optional<net::Response>> compile_first(Channel& channel, Recorder& recorder, Submission& submission,
                                                 const Statement& statement, const Turn& turn, Plan& plan) {
    Decision& decision = plan.decision;
    const std::function<bool()> cannot_wait = [&] {
        return turn.holds_one_back() || was_cancelled_unsent(statement);
    };
    std::optional<Answer> answer =
        co_await compile(channel, submission, plan.analysis->result.sql, cannot_wait);
    if (!answer) {
        forward(decision, reasons::session_changed);  // The tracker gives a cancelled one its own reason.
        co_return std::nullopt;
    }
    if (answer->reply.session_refused) {
        co_return std::move(answer->http);
    }
    take_in(decision, answer->reply);
    if (decision.action == Action::fell_back && decision.async) {
        // firn may never see how an async statement ends, so it asks now whether the rewrite was to blame.
        const std::optional<Answer> original =
            co_await compile(channel, submission, submission.request.sql, cannot_wait);
        if (original && original->reply.state == State::succeeded) {
            recorder.quarantine(decision);
        } else if (original && original->reply.code == snowflake::was_cancelled) {
            forward(decision, reasons::cancelled);
        }
    }
    co_return std::nullopt;
}

}  // namespace firn::proxy::gateway
