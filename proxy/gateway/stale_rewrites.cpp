#include "proxy/gateway/stale_rewrites.hpp"

#include "proxy/gateway/plan/objections.hpp"

namespace firn::proxy::gateway {
namespace {

using ledger::Decision;

bool finds_the_same_objects(const snowflake::Context& now, const snowflake::Context& then) {
    return now.database == then.database && now.schema == then.schema;
}

bool reads_alike(const snowflake::Context& now, const snowflake::Context& then) {
    return now.role == then.role && finds_the_same_objects(now, then);
}

bool is_in_doubt_by_a_statement(const snowflake::Session& session) {
    return session.context_in_doubt && !session.doubt_is_from_outage;
}

bool has_other_parameters(const snowflake::Session& now, const Decision& decision,
                          const snowflake::StatementRequest& request) {
    if (!rule_out(now.parameters, decision.recipe, request.sql)) {
        return false;
    }
    snowflake::Session for_this_request = now;
    request.set_own_parameters(for_this_request);
    return rule_out(for_this_request.parameters, decision.recipe, request.sql);
}

bool may_send_other_text(const Decision& decision, bool never_ran) {
    return never_ran || decision.kind == to_string(StatementKind::query);
}

bool has_effects(const Progress& progress) {
    return progress.watch && progress.watch->effects;
}

}  // namespace

Recourse recourse_for(const Submission& submission, const Decision& decision, bool never_ran) {
    const Caller& caller = submission.caller;
    if (decision.action != ledger::Action::rewritten || !caller.shared) {
        return Recourse::none;
    }
    const auto open = caller.shared->lock();
    const snowflake::Session& now = open->session;
    const bool may_have_changed = is_in_doubt_by_a_statement(now) ||
                                  !finds_the_same_objects(now.context, decision.context) ||
                                  has_other_parameters(now, decision, submission.request);
    const bool may_have_missed_one =
        now.context_in_doubt || (caller.view.was_elsewhere && !caller.view.is_current);
    const bool may_have_another_policy = never_ran && now.context.role != decision.context.role;
    // A ledger that was away is no sign of a change, and must not fail a write.
    const bool is_outdated = may_have_changed || may_have_another_policy ||
                             (may_have_missed_one && may_send_other_text(decision, never_ran));
    return is_outdated ? recourse_if_outdated(decision, never_ran) : Recourse::none;
}

Recourse recourse_if_outdated(const Decision& decision, bool never_ran) {
    if (may_send_other_text(decision, never_ran)) {
        return Recourse::send_as_written;
    }
    const bool gets_its_old_result =
        !decision.query_id.empty() && decision.outcome != ledger::Outcome::failed;
    return gets_its_old_result ? Recourse::none : Recourse::refuse;
}

bool may_run_in_another_schema(const Caller& caller, const Decision& decision) {
    if (!caller.shared) {
        return false;
    }
    const auto open = caller.shared->lock();
    const bool is_own_doubt = caller.view.may_change_session && open->session.pending_changes.size() == 1;
    return (open->session.context_in_doubt && !is_own_doubt) ||
           !finds_the_same_objects(open->session.context, decision.context);
}

void mind_ddl_in_doubt(const Caller& caller, Progress& progress) {
    if (has_effects(progress) && may_run_in_another_schema(caller, progress.decision)) {
        progress.edit_watch().schema_is_unsure = true;
    }
}

void mind_overtaken_ddl(const Caller& caller, const Statement& statement) {
    const auto progress = statement->lock();
    if (has_effects(*progress) && caller.shared &&
        caller.shared->lock()->changes_sent != progress->attempts.changes_sent) {
        progress->edit_watch().schema_is_unsure = true;
    }
}

void note_session(const Caller& caller, Progress& progress) {
    if (!caller.shared) {
        return;
    }
    const auto open = caller.shared->lock();
    const snowflake::Session& now = open->session;
    const bool is_as_decided = reads_alike(now.context, progress.decision.context);
    progress.attempts.context = is_as_decided ? nullptr : std::make_shared<snowflake::Context>(now.context);
    progress.attempts.changes_sent = open->changes_sent;
}

bool was_retried_in_another_schema(const Progress& progress) {
    const Attempts& attempts = progress.attempts;
    return attempts.context && !finds_the_same_objects(*attempts.context, progress.decision.context);
}

bool has_changed_since_attempt(const Caller& caller, const Statement& statement) {
    if (!caller.shared) {
        return false;
    }
    const auto progress = statement->lock();
    const Attempts& attempts = progress->attempts;
    const auto open = caller.shared->lock();
    const snowflake::Session& now = open->session;
    return !reads_alike(now.context, attempts.context ? *attempts.context : progress->decision.context) ||
           (is_in_doubt_by_a_statement(now) && open->changes_sent != attempts.changes_sent);
}

}  // namespace firn::proxy::gateway
