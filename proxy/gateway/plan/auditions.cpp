#include "proxy/gateway/plan/auditions.hpp"

#include "proxy/base/text.hpp"
#include "proxy/gateway/plan/lasting_effects.hpp"
#include "proxy/shadow/repeatable.hpp"

namespace firn::proxy::gateway {

using policy::Mode;
using shadow::Standing;

namespace {

/// Whether it is made in the same place by the same rules, and perhaps by more.
bool builds_on(const ledger::Subject& rewrite, const ledger::Subject& other) {
    const auto takes_part = [&](const std::string& rule) { return contains(rewrite.rules, rule); };
    return rewrite.database == other.database && rewrite.schema == other.schema && !other.is_hint() &&
           std::ranges::all_of(other.rules, takes_part);
}

}  // namespace

Auditions::Auditions(shadow::Shadow& shadow, ledger::Ledger& ledger, const Plan& plan)
    : shadow_(shadow), ledger_(ledger), plan_(plan), sent_(plan.analysis, &plan.analysis->original) {}

void Auditions::add(Version version, Mode mode) {
    if (!version.has_rewrite()) {
        return;
    }
    const ledger::Decision& decision = plan_.decision;
    const Result& result = version.analysis->result;
    const std::string key = decision.rewrite_key(result.shape_after);
    if (std::exchange(last_key_, key) == key) {
        return;  // The further rules add nothing.
    }
    const ledger::Subject subject{.key = key,
                                  .team = decision.team,
                                  .database = decision.context.database,
                                  .schema = decision.context.schema,
                                  .shape = result.shape,
                                  .rules = result.rules,
                                  .baseline = sent_shape()};
    bool repeats_a_mismatch = false;
    for (const ledger::Subject& mismatch : shadow_.mismatches_of(decision.shape)) {
        // Nor is it tried again: a match for this team would not clear it.
        if (mismatch.key != key &&
            mismatch.key == decision.rewrite_key_for(mismatch.team, result.shape_after)) {
            reason_ = reason_.value_or(reasons::mismatch);
            return;
        }
        repeats_a_mismatch |= builds_on(subject, mismatch);
    }
    const Reason reason = judge(subject, mode, repeats_a_mismatch);
    const bool wins = reason.code == reasons::enforced.code || reason.code == reasons::proven.code;
    const shadow::Text text(version.analysis, &result.sql);
    if (shadow_.has_service_login() && reason.code != reasons::quarantined.code) {
        candidates_.push_back({subject, sent_, text, wins, mode != Mode::enforce || repeats_a_mismatch});
    }
    if (wins || !reason_) {
        reason_ = reason;
    }
    if (wins) {
        winner_ = std::move(version);
        sent_ = text;
    }
}

void Auditions::call_off(const Reason& reason) {
    candidates_.clear();
    winner_.reset();
    sent_ = {plan_.analysis, &plan_.analysis->original};
    reason_ = reason;
}

const std::string& Auditions::sent_shape() const {
    return winner_ ? winner_->analysis->result.shape_after : plan_.decision.shape;
}

Reason Auditions::judge(const ledger::Subject& subject, Mode mode, bool repeats_a_mismatch) {
    if (ledger_.is_quarantined(subject.key)) {
        return reasons::quarantined;
    }
    const Standing standing = shadow_.standing(subject);
    if (standing == Standing::mismatched || standing == Standing::blocked) {
        return standing == Standing::blocked ? reasons::blocked : reasons::mismatch;
    }
    if (mode == Mode::enforce) {
        // The other modes need a proof anyway. One against any baseline shows equal results.
        const bool is_suspect = repeats_a_mismatch && shadow_.standing({subject.key}) != Standing::trusted;
        return is_suspect ? reasons::mismatch : reasons::enforced;
    }
    if (!shadow_.has_service_login()) {
        return reasons::no_service_login;
    }
    if (mode == Mode::shadow) {
        return reasons::shadowed;
    }
    return standing == Standing::trusted ? reasons::proven : reasons::not_proven;
}

std::shared_ptr<const shadow::Watch> Auditions::watch(const Submission& submission) && {
    const policy::Policy& policy = *plan_.policy;
    std::shared_ptr<const shadow::Effects> effects = lasting_effects(submission, plan_.analysis);
    const bool tries_hints = shadow_.has_service_login() &&
                             (policy.mode == Mode::shadow || policy.mode == Mode::automatic) &&
                             policy.warehouse.mode != policy::WarehouseMode::off && !plan_.hands_off;
    if (submission.request.describe_only || (candidates_.empty() && !effects && !tries_hints)) {
        return nullptr;
    }
    auto watch = std::make_shared<shadow::Watch>();
    watch->policy = plan_.policy;
    watch->parameters = submission.caller.session.parameters;
    if (!candidates_.empty() || tries_hints) {
        watch->binds = shadow::binds_in(submission.request.body);
        watch->temporaries = submission.caller.session.temporaries;
    }
    watch->bytes = (candidates_.size() + 1) * plan_.analysis->bytes() + watch->binds.value_or("").size();
    watch->candidates = std::move(candidates_);
    if (tries_hints) {
        watch->text_for_hints = sent_;
        watch->shape_for_hints = sent_shape();
    }
    if (effects) {
        const Caller& caller = submission.caller;
        const bool changes_it_on_the_way =
            caller.view.may_change_session && plan_.analysis->kind == StatementKind::multiple;
        watch->effects = std::move(effects);
        watch->schema_is_unsure =
            caller.session.context_in_doubt || !caller.view.is_current || changes_it_on_the_way;
    }
    return watch;
}

}  // namespace firn::proxy::gateway
