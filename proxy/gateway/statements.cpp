#include "proxy/gateway/statements.hpp"

#include "proxy/gateway/compile_first.hpp"
#include "proxy/gateway/conclusion.hpp"
#include "proxy/gateway/plan/lasting_effects.hpp"
#include "proxy/net/loop.hpp"
#include "proxy/snowflake/login.hpp"
#include "proxy/snowflake/statement_words.hpp"

namespace firn::proxy::gateway {
namespace {

using ledger::Action;
using ledger::Decision;
using snowflake::Answer;
using snowflake::Api;
using snowflake::Channel;
using State = snowflake::Reply::State;

/// The retry of one that may have run does not queue: it only asks for an earlier statement's result.
bool has_yet_to_run(const Statement& statement) {
    const auto progress = statement->lock();
    return !progress->decided || progress->attempts.none_got_through();
}

Bearing bearing_of(const Submission& submission) {
    if (submission.caller.may_outdate_rewrites) {
        return Bearing::names;
    }
    return submission.request.may_begin_or_end_a_transaction() ? Bearing::transaction : Bearing::none;
}

std::shared_ptr<const Analysis> decided_rewrite(const Statement& statement) {
    const auto progress = statement->lock();
    return progress->decision.action == Action::rewritten ? progress->analysis : nullptr;
}

/// A decision from the ledger does not say what its statement does to the catalog.
bool may_be_restored_ddl(const Progress& progress) {
    const Decision& decision = progress.decision;
    return !progress.text_hash && !progress.watch && decision.kind != to_string(StatementKind::query) &&
           decision.reason != reasons::mode_off.code;
}

Answer not_repeated() {
    return {snowflake::not_repeated_reply(), {State::unreadable}};  // Its outcome is unknown.
}

/// For a retry that there is no room to read. Its own text must not follow its rewrite under one request id.
Answer try_again() {
    return {net::plain_response(503, "firn: too many large requests at once\n")};
}

}  // namespace

Task<net::Response> Statements::submit(net::Request& http, Api api) {
    Submission submission{http, Caller{api}, snowflake::StatementRequest(http, api)};
    co_await identify(sessions_, http, submission.caller);
    co_await read(submission);
    co_await net::end_of_stage();
    const bool among_replicas = sync_.applies_to(submission.caller);
    if (among_replicas) {
        co_await sync_.catch_up(submission);
    }
    Statement statement = co_await tracker_.open(submission);
    co_await changes_.expect(submission, statement);
    if (among_replicas) {
        sync_.count(submission);
    }
    Turn turn(submission.caller.shared, head_start_);
    const Bearing bearing = bearing_of(submission);
    if ((bearing == Bearing::names || has_yet_to_run(statement)) && !turn.try_to_go(bearing)) {
        co_await wait_for_turn(submission, statement, turn);
    }

    if (const bool is_retry = statement->lock()->decided; is_retry) {
        watch_again(submission, statement);
    } else {
        std::optional<net::Response> refusal = co_await decide(submission, statement, turn);
        if (refusal) {
            changes_.withdraw(submission.caller);
            co_return std::move(*refusal);
        }
    }
    co_await router_.address(submission, statement);
    if (among_replicas) {
        co_await sync_.before_sending(submission, statement);
    }
    const Recourse recourse = reconsider(submission, statement, turn);
    if (among_replicas && recourse == Recourse::send_as_written) {
        co_await sync_.before_sending(submission, statement);  // The decision has changed.
    }
    turn.count_as_sent();
    try {
        Answer answer = co_await send(submission, statement, recourse, turn);
        turn.end();
        mind_overtaken_ddl(submission.caller, statement);
        co_await net::end_of_stage();
        if (answer.was_turned_away()) {
            recorder_.turned_away(statement);
        }
        const State state = answer.reply.state;
        net::Response response = conclude(recorder_, statement, std::move(answer), &submission);
        co_await sync_.before_answering(submission.caller, state);
        tracker_.close(std::move(statement));
        co_return std::move(response);
    } catch (const net::Error&) {
        mind_overtaken_ddl(submission.caller, statement);
        recorder_.unanswered(statement, 0, {});
        recorder_.reply_lost(statement, api);
        throw;
    }
}

Task<net::Response> Statements::log_out(net::Request& http) {
    const SharedSession shared = co_await sessions_.find(snowflake::token_of(http));
    Turn turn(shared, head_start_);
    if (!turn.try_to_go(Bearing::transaction)) {
        recorder_.held();
        const std::function<bool()> never = [] { return false; };
        co_await turn.wait(never);
        turn.count_as_sent();
    }
    co_return co_await sessions_.logout(http);
}

Task<> Statements::read(Submission& submission) {
    const Channel::Reader read_body = [&](const std::string& text) {
        submission.read_at = Clock::now();
        submission.request.read_body(text, submission.caller.session);
    };
    co_await channel_.read_request(submission.http, read_body);
}

Task<> Statements::wait_for_turn(Submission& submission, const Statement& statement, Turn& turn) {
    recorder_.held();
    const Deadline began = Clock::now();
    const std::function<bool()> is_cancelled = [&] { return was_cancelled_unsent(statement); };
    co_await turn.wait(is_cancelled);
    // The added latency is for telling that firn is short of CPU.
    submission.read_at += Clock::now() - began;
}

/// Plans a first attempt, and prepares its session. Returns the client's answer if it is not to be sent.
Task<std::optional<net::Response>> Statements::decide(Submission& submission, const Statement& statement,
                                                      Turn& turn) {
    Plan plan;
    if (!snowflake::starts_as_a_query(submission.request.sql)) {
        turn.begin_delay();
    }
    co_await planner_.plan(submission, plan);
    if (plan.hands_off == reasons::session_in_doubt) {
        changes_.inquire(submission);
    }
    std::optional<net::Response> refusal;
    if (plan.decision.compiled_first) {
        refusal = co_await check(submission, statement, turn, plan);
    } else {
        turn.end_delay();
    }
    if (!refusal) {
        refusal = co_await router_.place(submission, statement, plan);
    }
    if (refusal) {
        co_return std::move(refusal);
    }
    co_await net::end_of_stage();
    if (plan.decision.compiled_first && sync_.applies_to(submission.caller)) {
        co_await sync_.read_again(submission);
    }
    if (plan.watch && plan.watch->effects) {
        changes_.expect_temporaries(submission.caller, *plan.watch->effects);
    }
    recorder_.decided(statement, std::move(plan), submission);
    co_return std::nullopt;
}

Task<std::optional<net::Response>> Statements::check(Submission& submission, const Statement& statement,
                                                     Turn& turn, Plan& plan) {
    turn.begin_check();
    std::optional<net::Response> refusal =
        co_await compile_first(channel_, recorder_, submission, statement, turn, plan);
    // A client that has given up may have rolled back since, through a replica that held nothing back.
    const auto& has_client_left = submission.http.has_client_left;
    if (sync_.applies_to(submission.caller) && has_client_left && has_client_left()) {
        recorder_.left_unsent(plan.decision);
        co_return net::plain_response(503, "firn: the client has hung up\n");
    }
    co_return std::move(refusal);
}

void Statements::watch_again(const Submission& submission, const Statement& statement) {
    if (!may_be_restored_ddl(*statement->lock())) {
        return;
    }
    if (auto watch = watch_unanalyzed(submission, nullptr)) {
        changes_.expect_temporaries(submission.caller, *watch->effects);
        statement->lock()->watch = std::move(watch);
    }
}

/// Counts this attempt, and holds what was decided against the session as it is now.
Recourse Statements::reconsider(const Submission& submission, const Statement& statement, Turn& turn) {
    const Caller& caller = submission.caller;
    turn.end_delay();
    bool never_ran = false;
    Recourse recourse = Recourse::none;
    std::optional<Reason> objection;
    {
        const auto progress = statement->lock();
        Attempts& attempts = progress->attempts;
        attempts.are_all_seen |= caller.is_first_attempt && !sync_.applies_to(caller);
        never_ran = (caller.is_first_attempt && attempts.sent == 0) || attempts.none_got_through();
        if (progress->decision.action == Action::rewritten) {
            turn.take_head_start();
        }
        note_session(caller, *progress);
        objection = planner_.late_objection(caller, *progress, never_ran);
        recourse = objection ? recourse_if_outdated(progress->decision, never_ran)
                             : recourse_for(submission, progress->decision, never_ran);
        mind_ddl_in_doubt(caller, *progress);
        recorder_.sending(*progress);
    }
    if (recourse == Recourse::send_as_written) {
        // Snowflake may answer with the rows, or the compile error, of an earlier attempt's rewrite.
        const Action action = never_ran ? Action::forwarded : Action::rewritten;
        recorder_.withholding_rewrite(statement, action, objection.value_or(reasons::session_changed));
    }
    return recourse;
}

/// Each attempt at one statement sends the same bytes, unless there is a `recourse`.
Task<Answer> Statements::send(Submission& submission, const Statement& statement, Recourse recourse,
                              Turn& turn) {
    const Caller& caller = submission.caller;
    const snowflake::StatementRequest& request = submission.request;
    if (was_cancelled_unsent(statement)) {
        changes_.withdraw(caller, SessionChanges::Retry::none);
        co_return cancelled();
    }
    if (!request.readable && statement->lock()->decision.action == Action::rewritten) {
        co_return try_again();
    }
    if (recourse == Recourse::refuse) {
        co_return not_repeated();
    }
    std::shared_ptr<const Analysis> rewrite;
    if (recourse == Recourse::none) {
        rewrite = decided_rewrite(statement);
        if (!rewrite) {
            rewrite = co_await repeated_rewrite(submission, statement);
        }
    }
    Answer answer;
    if (rewrite) {
        const std::vector<json::Edit> edits = request.edits_to_send(rewrite->quoted_rewrite);
        net::Request rewritten = co_await channel_.edited(submission.http, request.body, edits);
        co_await net::end_of_stage();
        answer = co_await changes_.ask(caller, rewritten);
    } else if (const bool was_resent = statement->lock()->decision.was_resent(); was_resent) {
        co_return co_await fallback_.send_again(submission, statement);
    } else {
        const std::string_view altering = request.describe_only ? "" : request.sql_that_alters();
        answer = co_await changes_.ask(caller, submission.http, altering);
    }
    if (answer.reply.state != State::did_not_compile) {
        co_return std::move(answer);
    }
    if (const bool only_attempt = rewrite && statement->lock()->decision.compiled_first; only_attempt) {
        co_await fallback_.own_up(statement, answer);
    } else if (rewrite || may_send_again(statement, request)) {
        answer = co_await fallback_.send(caller, statement, turn, snowflake::copy_of(submission.http),
                                         std::move(answer));
    }
    co_return std::move(answer);
}

/// For a rewrite of which only the decision is left, as after a restart. Null if the client's text is due.
Task<std::shared_ptr<const Analysis>> Statements::repeated_rewrite(const Submission& submission,
                                                                   const Statement& statement) {
    Decision restored;
    {
        const auto progress = statement->lock();
        if (progress->decision.action != Action::rewritten) {
            co_return nullptr;
        }
        restored = progress->decision;
    }
    std::shared_ptr<const Analysis> repeated = co_await planner_.repeat(submission, restored);
    if (!repeated) {
        recorder_.withholding_rewrite(statement, Action::forwarded, reasons::not_reproducible);
    }
    co_return repeated;
}

}  // namespace firn::proxy::gateway
