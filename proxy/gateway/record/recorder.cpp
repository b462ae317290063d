#include "proxy/gateway/record/recorder.hpp"

#include "proxy/base/text.hpp"
#include "proxy/net/loop.hpp"
#include "proxy/shadow/catalog_keeper.hpp"

namespace firn::proxy::gateway {
namespace {

using ledger::Action;
using ledger::Decision;
using ledger::Outcome;
using snowflake::Reply;
using Version = ledger::Ledger::Version;

Outcome outcome_of(const Reply& reply) {
    switch (reply.state) {
        case Reply::State::succeeded:
            return Outcome::succeeded;
        case Reply::State::failed:
        case Reply::State::did_not_compile:
            return Outcome::failed;
        case Reply::State::running:
            return Outcome::detached;
        default:
            return Outcome::unknown;
    }
}

/// Until Snowflake answers, the context of a call to the SQL API is only the caller's claim.
ledger::DecisionText without_claims(const Decision& decision, snowflake::Api api) {
    if (api == snowflake::Api::driver || decision.outcome != Outcome::pending) {
        return ledger::DecisionText(decision);
    }
    Decision vouched_for = decision;
    vouched_for.context = {};
    return ledger::DecisionText(vouched_for);
}

void add_other_id(Decision& decision, const std::string& id) {
    constexpr std::size_t most_ids = 32;
    if (!id.empty() && decision.other_ids.size() < most_ids && !contains(decision.other_ids, id)) {
        decision.other_ids.push_back(id);
    }
}

/// A retry that Snowflake ran afresh has a new query id, and so is a statement of its own.
void adopt_query_id(Decision& decision, const Reply& reply) {
    if (!reply.query_id.empty() && reply.query_id != decision.query_id) {
        add_other_id(decision, decision.query_id);
        decision.query_id = reply.query_id;
        decision.outcome = Outcome::pending;
    }
}

}  // namespace

// Decisions are saved under their statement's lock, so that the ledger gets their versions in order.

void Recorder::decided(const Statement& statement, Plan&& plan, const Submission& submission) {
    metrics_.count_added_latency(Clock::now() - submission.read_at);
    if (plan.decision.action != Action::rewritten && !log_full_text_) {
        plan.analysis.reset();
    }
    if (!tracker_.decide(statement, std::move(plan))) {
        return;
    }
    now_or_when_idle(statement, [this, statement, api = submission.caller.api] {
        const auto progress = statement->lock();
        // One that has ended meanwhile is saved with its outcome.
        if (progress->is_new_to_ledger && !progress->is_unreported) {
            progress->is_new_to_ledger = false;
            ledger_.save_decision(without_claims(progress->decision, api), Version::first);
        }
    });
}

void Recorder::falling_back(const Statement& statement, const Reply& failure) {
    const auto progress = lock_reported(statement);
    Decision& decision = progress->decision;
    if (decision.action == Action::fell_back) {
        // An earlier attempt at the fallback got no answer, and the client may have cancelled since.
        if (progress->aborted && decision.query_id.empty()) {
            give_reason(decision, reasons::cancelled);
            save(*progress);
        }
        return;
    }
    decision.action = Action::fell_back;
    // Under this lock, an abort is either seen here or sent after the fallback's id.
    give_reason(decision, progress->aborted ? reasons::cancelled : reasons::did_not_compile);
    decision.rewrite_query_id = decision.query_id.empty() ? failure.query_id : decision.query_id;
    decision.rewrite_error_code = failure.code;
    decision.query_id.clear();
    save(*progress);
}

bool Recorder::aborted(const Statement& statement, bool may_be_held) {
    const auto progress = lock_reported(statement);
    progress->aborted = true;
    if (!progress->decided || !may_be_held || !progress->attempts.none_got_through()) {
        return !progress->decided;
    }
    ledger::Decision& decision = progress->decision;
    if (decision.action == Action::rewritten) {
        decision.action = Action::forwarded;
    }
    give_reason(decision, reasons::cancelled);
    save(*progress);
    return true;
}

void Recorder::withholding_rewrite(const Statement& statement, Action action, const Reason& reason) {
    const auto progress = lock_reported(statement);
    if (progress->decision.action != Action::rewritten) {
        return;  // Another attempt has settled it meanwhile.
    }
    progress->decision.action = action;
    give_reason(progress->decision, reason);
    if (progress->watch) {
        // There is no rewrite to credit or to try, but DDL still outdates the catalog.
        shadow::Watch& watch = progress->edit_watch();
        watch.candidates.clear();
        watch.text_for_hints.reset();
    }
    save(*progress);
}

void Recorder::running(const Statement& statement, const Reply& reply, std::optional<net::Request> original) {
    std::string query_id;
    {
        const auto progress = lock_reported(statement);
        progress->last_heard_of = Clock::now();
        if (!reply.query_id.empty() && reply.query_id != progress->decision.query_id) {
            adopt_query_id(progress->decision, reply);
            save(*progress);
        }
        query_id = progress->decision.query_id;
    }
    if (!query_id.empty()) {
        tracker_.follow(query_id, statement, std::move(original));
    }
}

void Recorder::finished(const Statement& statement, const Reply& reply, Via via) {
    note_outcome(statement, reply, via);
    now_or_when_idle(statement, [this, statement] { report_if_due(*statement->lock()); });
}

void Recorder::note_outcome(const Statement& statement, const Reply& reply, Via via) {
    const auto progress = lock_reported(statement);
    Decision& decision = progress->decision;
    adopt_query_id(decision, reply);
    const bool first = decision.outcome == Outcome::pending;
    const Outcome outcome = outcome_of(reply);
    const bool has_ended = outcome == Outcome::succeeded || outcome == Outcome::failed;
    // Anybody could have sent that, so it must not keep rewrites back for days.
    const bool is_of_nobody = decision.context.user.empty() && decision.query_id.empty();
    if (progress->has_unconfirmed_context && !has_ended && decision.query_id.empty()) {
        decision.context = {};
    }
    if (first || has_ended) {
        decision.outcome = outcome;
        decision.error_code = outcome == Outcome::failed ? reply.code : "";
    }
    if (first) {
        decision.elapsed_ms = std::max<std::int64_t>(unix_millis() - decision.started_at, 0);
        metrics_.count(decision, *ledger::text_of(decision));
        progress->is_unreported = true;
    } else {
        const ledger::TreatmentText& treatment = *save(*progress).treatment;
        if (via == Via::submission) {
            write_line(*progress, treatment, true);
        }
    }
    if (const auto watch = std::move(progress->watch)) {
        shadow_.finished(decision, watch, reply.rows);
        if (watch->effects && !shadow::may_have_taken_effect(decision, *watch)) {
            shadow_.catalog().withdraw_ddl(decision.key);
        }
    }
    if ((has_ended || is_of_nobody) && decision.kind != to_string(StatementKind::query)) {
        // Shadow mode hears only of the first outcome, which may have been no end.
        shadow_.catalog().end_ddl(decision.key, !first);
    }
    tracker_.stop_following(statement, *progress);
    router_.finished(decision);
    if (decision.action == Action::fell_back && decision.outcome == Outcome::succeeded) {
        quarantine(decision);
    }
}

void Recorder::sending(Progress& progress) {
    ++progress.attempts.sent;
    if (const auto& watch = progress.watch; watch && watch->effects && watch->effects->may_change_types) {
        shadow_.catalog().begin_ddl(progress.decision.key, watch->redefined());
    }
}

void Recorder::ended_unseen(const std::string& key) {
    shadow_.catalog().end_ddl(key, true);
}

void Recorder::turned_away(const Statement& statement) {
    const auto progress = statement->lock();
    if (++progress->attempts.turned_away == progress->attempts.sent) {
        shadow_.catalog().withdraw_ddl(progress->decision.key);
    }
}

void Recorder::left_unsent(const Decision& decision) {
    json::Object fields;
    fields.string("request_id", decision.request_id).string("client_address", decision.client_address);
    log_.event(Level::info, "client_left", fields.string("kind", decision.kind));
}

void Recorder::unanswered(const Statement& statement, int status, const Reply& reply) {
    json::Object fields;
    {
        const auto progress = statement->lock();
        fields.string("request_id", progress->decision.request_id);
        fields.string("client_address", progress->decision.client_address);
        fields.string("kind", progress->decision.kind).string("action", to_string(progress->decision.action));
    }
    log_.event(Level::info, "attempt_unanswered",
               fields.integer("status", status).string("code", reply.code));
}

void Recorder::reply_lost(const Statement& statement, snowflake::Api api) {
    std::string key;
    bool is_pending = false;
    {
        const auto progress = lock_reported(statement);
        progress->last_heard_of = Clock::now();
        add_other_id(progress->decision, progress->decision.request_id);
        save(*progress, without_claims(progress->decision, api));
        key = progress->decision.key;
        is_pending = progress->decision.outcome == Outcome::pending;
        progress->has_unconfirmed_context = api == snowflake::Api::sql_api;
    }
    if (is_pending) {
        tracker_.follow(key, statement, std::nullopt);  // If no retry finishes it, it is logged as abandoned.
    }
}

void Recorder::quarantine(const Decision& decision) {
    if (ledger_.quarantine(decision)) {
        ++counters_.quarantined;
        json::Object fields;
        fields.string("team", decision.team).string("shape", decision.shape).strings("rules", decision.rules);
        fields.string("rewrite_query_id", decision.rewrite_query_id);
        log_.event(Level::warning, "quarantined", fields.string("code", decision.rewrite_error_code));
    }
}

void Recorder::now_or_when_idle(const Statement& statement, std::function<void()> paperwork) {
    // A flush of the ledger must include this. One may follow among replicas, and after any statement but a
    // query, since it may change its session.
    if (!ledger_.is_shared() && statement->lock()->decision.kind == to_string(StatementKind::query)) {
        net::when_idle(std::move(paperwork));
    } else {
        paperwork();
    }
}

Guarded<Progress>::Access Recorder::lock_reported(const Statement& statement) {
    auto progress = statement->lock();
    report_if_due(*progress);
    return progress;
}

void Recorder::report_if_due(Progress& progress) {
    if (std::exchange(progress.is_unreported, false)) {
        ledger_.add_to_totals(progress.decision);
        write_line(progress, *save(progress).treatment, false);
    }
}

const ledger::DecisionText& Recorder::save(Progress& progress) {
    return save(progress, ledger::DecisionText(progress.decision));
}

const ledger::DecisionText& Recorder::save(Progress& progress, ledger::DecisionText text) {
    ledger_.save_decision(text,
                          std::exchange(progress.is_new_to_ledger, false) ? Version::first : Version::later);
    return progress.saved.emplace(std::move(text));
}

void Recorder::write_line(const Progress& progress, const ledger::TreatmentText& treatment, bool is_retry) {
    json::Object line = log_fields(progress.decision, treatment);
    line.boolean("retry", is_retry);
    if (log_full_text_ && progress.analysis) {
        line.string("sql", progress.analysis->original).string("sql_after", progress.analysis->result.sql);
    }
    log_.statement(line);
}

}  // namespace firn::proxy::gateway
