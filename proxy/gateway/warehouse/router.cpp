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
    const shadow::Standing standing = subject ? shadow.standing(subject->key) : shadow::Standing::unproven;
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

}  // namespace

Task<std::optional<net::Response>> Router::place(const Submission& submission, const Statement& statement,
                                                 Plan& plan) {
    const snowflake::Session& session = submission.caller.session;
    ledger::Decision& decision = plan.decision;
    if (submission.request.describe_only || !session.identified) {
        co_return std::nullopt;
    }
    // The client may have chosen a warehouse through another replica, and moving it back would undo that.
    if (const View& view = submission.caller.view; !view.is_current && !view.saw_previous) {
        co_return std::nullopt;
    }
    Destination destination;
    destination.resting = resting_warehouse(session, *plan.policy);
    const std::string& usual = destination.resting.empty() ? session.own_warehouse() : destination.resting;
    destination.hinted = follow_hint(submission, plan, usual);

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
    decision.routed_to = arrival.warehouse;
    if (!destination.hinted.empty()) {
        decision.routing = arrival.obstacle.empty() ? codes::routed : arrival.obstacle;
    } else if (!arrival.warehouse.empty() && arrival.warehouse == destination.resting &&
               (decision.routing.empty() || decision.routing == codes::already_there)) {
        decision.routing = codes::at_login;
    }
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

std::string Router::follow_hint(const Submission& submission, Plan& plan, const std::string& usual) {
    if (!wants_hint(plan)) {
        return {};
    }
    const std::optional<routing::Advice> advice =
        hints_.advise(*plan.policy, plan.subject, plan.decision, usual);
    if (!advice) {
        return {};
    }
    plan.decision.hint = advice->hint;
    plan.decision.routing = objection(submission, plan, *advice, usual);
    if (plan.decision.routing.empty()) {
        plan.decision.routing = objection_of_trials(shadow_, plan, *advice);
    }
    return plan.decision.routing.empty() ? plan.policy->warehouse.name_of(advice->size) : "";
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
