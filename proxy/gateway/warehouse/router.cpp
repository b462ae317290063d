#include "proxy/gateway/warehouse/router.hpp"

#include "proxy/gateway/plan/planner.hpp"
#include "proxy/gateway/warehouse/move_permissions.hpp"
#include "proxy/routing/codes.hpp"

namespace firn::proxy::gateway {
namespace {

namespace codes = routing::codes;
using snowflake::Api;

bool wants_hint(const Plan& plan) {
    return plan.analysis &&
           gets_hints(*plan.policy, plan.subject, plan.analysis->result.status == Status::unparsed);
}

/// What the policy, the statement or the parameters have against the move, if anything.
std::string_view objection(const Submission& submission, const Plan& plan, const routing::Advice& advice,
                           const std::string& usual) {
    const bool by_driver = submission.caller.api == Api::driver;
    const std::string_view code =
        objection_to_move(*plan.policy, {usual, advice.size, by_driver}, plan.hands_off);
    if (!code.empty()) {
        return code;
    }
    if (plan.analysis->effects.reads_current_warehouse) {
        return codes::current_warehouse;
    }
    if (by_driver && submission.caller.session.parameters.autocommit_off) {
        return codes::transaction;
    }
    // The policy's own hints are orders. firn's must be expected to pay, waking included.
    constexpr double rounding = 1e-9;
    if (advice.learned && advice.hint.credits.value_or(0) > rounding) {
        return codes::not_worth_it;
    }
    return {};
}

/// As with the estimate, trials overrule only a hint that firn has learned.
std::string_view objection_of_trials(shadow::Shadow& shadow, const Plan& plan,
                                     const routing::Advice& advice) {
    const std::optional<ledger::Subject> subject = shadow::hint_subject(plan.decision, *plan.policy);
    const shadow::Standing standing = subject ? shadow.standing(*subject) : shadow::Standing::unproven;
    if (standing == shadow::Standing::blocked) {
        return codes::blocked;
    }
    return advice.learned && standing == shadow::Standing::slower ? codes::slower_in_trials
                                                                  : std::string_view();
}

routing::InFlight in_flight(const Submission& submission, const Plan& plan) {
    routing::InFlight statement;
    if (plan.analysis) {
        statement.effects = plan.analysis->effects;
    } else if (!submission.caller.session.placement.own_warehouse.empty()) {
        // Even under a policy that is off, the way back must not disturb this statement.
        statement.effects = routing::effects_of(submission.request.sql, outline(submission.request.sql));
        statement.effects.known = submission.request.readable;
    }
    if (wants_hint(plan) && plan.policy->warehouse.learn) {
        statement.learning_policy = plan.policy;
        statement.authorization = submission.http.headers.get("Authorization");
    }
    return statement;
}

void note_choice_of_unknown(const Caller& caller, const Plan& plan) {
    constexpr std::size_t most_to_follow = 4;
    const routing::Choice choice = plan.analysis ? plan.analysis->effects.choice : routing::Choice::none;
    if (!caller.shared || choice < routing::Choice::in_a_script) {
        return;
    }
    const auto open = caller.shared->lock();
    std::vector<std::string>& choices = open->warehouse_choices;
    if (choice == routing::Choice::alone && choices.size() < most_to_follow) {
        choices.push_back(caller.change_key);
    } else {
        choices.assign(1, "");
    }
}

/// The routing code, which must not claim a size that the statement did not get.
std::string_view routing_of(const Destination& destination, const Arrival& arrival) {
    if (!destination.hinted.empty()) {
        return arrival.obstacle.empty() ? codes::routed : arrival.obstacle;
    }
    const std::string_view why_not = destination.why_not;
    if (arrival.warehouse == destination.resting) {
        const bool is_by_login =
            !arrival.warehouse.empty() && (why_not.empty() || why_not == codes::already_there);
        return is_by_login ? codes::at_login : why_not;
    }
    if (why_not != codes::already_there) {
        return why_not;
    }
    return arrival.warehouse.empty() ? codes::refused : codes::not_switched_back;
}

}  // namespace

Task<std::optional<net::Response>> Router::place(const Submission& submission, const Statement& statement,
                                                 Plan& plan) {
    const snowflake::Session& session = submission.caller.session;
    if (submission.request.describe_only) {
        co_return std::nullopt;
    }
    if (!session.identified) {
        note_choice_of_unknown(submission.caller, plan);
        co_return std::nullopt;
    }
    Destination destination;
    destination.resting = resting_warehouse(session, *plan.policy);
    follow_hint(submission, plan, destination);

    Arrival arrival;
    if (submission.caller.api == Api::driver) {
        const std::string key = statement->lock()->decision.key;
        const routing::InFlight begun = in_flight(submission, plan);
        arrival = co_await switcher_.prepare(submission, key, begun, destination);
    } else if (!destination.hinted.empty()) {
        const bool allowed = co_await access_.confirm(submission.http, session, destination.hinted);
        arrival.warehouse = allowed ? destination.hinted : "";
        arrival.obstacle = allowed ? std::string_view() : codes::refused;
    }
    plan.decision.routing = routing_of(destination, arrival);
    plan.decision.routed_to = arrival.warehouse;
    co_return std::move(arrival.refusal);
}

std::string Router::resting_warehouse(const snowflake::Session& session, const policy::Policy& policy) const {
    const std::string& given = session.placement.login_warehouse;
    if (given.empty() || ledger_.is_paused()) {
        return {};
    }
    policy::Caller caller = policy_caller(session);
    if (warehouse_at_login(policy, caller) == given) {
        return given;
    }
    caller.query_tag = "";  // It may have been set since the login.
    return warehouse_at_login(policy, caller) == given ? given : "";
}

void Router::follow_hint(const Submission& submission, Plan& plan, Destination& destination) {
    if (!wants_hint(plan)) {
        return;
    }
    const std::string& usual =
        destination.resting.empty() ? submission.caller.session.own_warehouse() : destination.resting;
    const std::optional<routing::Advice> advice =
        hints_.advise(*plan.policy, plan.subject, plan.decision, usual);
    if (!advice) {
        return;
    }
    plan.decision.hint = advice->hint;
    destination.why_not = objection(submission, plan, *advice, usual);
    if (destination.why_not.empty()) {
        destination.why_not = objection_of_trials(shadow_, plan, *advice);
    }
    if (destination.why_not.empty()) {
        destination.hinted = plan.policy->warehouse.name_of(advice->size);
    }
}

Task<> Router::address(Submission& submission, const Statement& statement) {
    if (submission.caller.api != Api::sql_api || !submission.request.readable) {
        co_return;
    }
    const std::string warehouse = statement->lock()->decision.routed_to;
    if (warehouse.empty()) {
        co_return;
    }
    const std::vector<json::Edit> edits = {{"warehouse", json::quote(warehouse)}};
    net::Request edited = co_await channel_.edited(submission.http, submission.request.body, edits);
    submission.http.body.bytes = std::move(edited.body.bytes);
    submission.request.body = json::edit(submission.request.body, edits);
}

void Router::finished(const ledger::Decision& decision) {
    const std::optional<routing::InFlight> statement = switcher_.finished(decision);
    if (decision.outcome == ledger::Outcome::failed && decision.routing == codes::routed) {
        hints_.note_failure(decision);
    }
    // As in ALTER WAREHOUSE ... RESUME. A query, which gets a hint, can only have a column of that name.
    const bool may_blame_another =
        statement && statement->effects.may_name_a_warehouse && decision.hint.size.empty();
    if (decision.outcome == ledger::Outcome::failed && !decision.routed_to.empty() && !may_blame_another) {
        access_.note_failure(decision.context, decision.routed_to, decision.error_code);
    }
    if (decision.outcome != ledger::Outcome::succeeded) {
        return;
    }
    if (!decision.tables.empty()) {
        hints_.note_use(decision.routed_to.empty() ? decision.context.warehouse : decision.routed_to);
    }
    if (statement && statement->learning_policy && !decision.query_id.empty()) {
        hints_.study(decision, statement->learning_policy, statement->authorization);
    }
}

}  // namespace firn::proxy::gateway
