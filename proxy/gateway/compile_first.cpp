#include "proxy/gateway/compile_first.hpp"

#include "proxy/base/digest.hpp"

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

Task<Answer> compile(Channel& channel, Submission& submission, const std::string& sql) {
    const std::vector<json::Edit> edits = submission.request.edits_to_compile(sql);
    net::Request request = co_await channel.edited(submission.http, submission.request.body, edits);
    request.replace_parameter("requestId", random_uuid());
    request.timeout = compile_timeout;
    Session ignored;
    try {
        co_return co_await channel.ask(request, Api::driver, ignored);
    } catch (const net::Error&) {
        co_return Answer();
    }
}

}  // namespace

Task<std::optional<net::Response>> compile_first(Channel& channel, Recorder& recorder, Submission& submission,
                                                 Plan& plan) {
    Decision& decision = plan.decision;
    if (!decision.compiled_first) {
        co_return std::nullopt;
    }
    Answer answer = co_await compile(channel, submission, plan.analysis->result.sql);
    if (answer.reply.session_refused) {
        co_return std::move(answer.http);
    }
    if (!answer.reply.query_id.empty()) {
        decision.other_ids.push_back(answer.reply.query_id);
    }
    if (answer.reply.state == State::did_not_compile) {
        decision.action = Action::fell_back;
        give_reason(decision, reasons::did_not_compile);
        decision.rewrite_query_id = answer.reply.query_id;
        decision.rewrite_error_code = answer.reply.code;
    } else if (answer.reply.state != State::succeeded) {
        decision.action = Action::forwarded;
        give_reason(decision, reasons::compile_check_failed);
    }
    if (decision.action == Action::fell_back && decision.async) {
        // firn may never see how an async statement ends, so it asks now whether the rewrite was to blame.
        const Answer original = co_await compile(channel, submission, submission.request.sql);
        if (original.reply.state == State::succeeded) {
            recorder.quarantine(decision);
        }
    }
    co_return std::nullopt;
}

}  // namespace firn::proxy::gateway
