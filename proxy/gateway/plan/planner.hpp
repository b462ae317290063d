// Decides whether a statement is rewritten. It sends nothing and records nothing.
#pragma once

#include "proxy/gateway/plan/auditions.hpp"
#include "proxy/policy/policy.hpp"

namespace firn::proxy::gateway {

policy::Caller policy_caller(const snowflake::Session& session);

class Planner {
public:
    Planner(Analyzer& analyzer, ledger::Ledger& ledger, shadow::Shadow& shadow)
        : analyzer_(analyzer), ledger_(ledger), shadow_(shadow) {}

    /// Statements that are being planned keep the set that they began with.
    void set_policies(policy::PolicySet policies);

    std::shared_ptr<const policy::PolicySet> policies() const { return policies_.copy(); }

    /// Fills in `plan`, which is too large to hand on cheaply.
    Task<> plan(const Submission& submission, Plan& plan);

    /// Why a rewrite that was decided may no longer be sent, apart from a change of its session.
    std::optional<Reason> late_objection(const Caller& caller, const Progress& progress,
                                         bool never_ran) const;

    /// The rewrite that `decision` stands for, made again from its recipe. Null if it comes out differently.
    Task<std::shared_ptr<const Analysis>> repeat(const Submission& submission,
                                                 const ledger::Decision& decision);

private:
    Task<> audition(const Submission& submission, const Plan& plan, policy::Mode analyzed_for,
                    Auditions& auditions);
    std::optional<Reason> hands_off(const Submission& submission, const Plan& plan,
                                    const policy::Choice& choice) const;
    bool rests_on_the_catalog(const std::vector<std::string>& rules) const;
    bool may_have_other_types(const std::vector<std::string>& tables, const ledger::Decision& decision,
                              const snowflake::Temporaries& temporaries) const;
    ledger::Recipe recipe_for(const policy::Policy& policy, policy::Mode least,
                              const snowflake::Session& session) const;
    Task<std::vector<std::string>> observed_rules(const Submission& submission, const Plan& plan);

    Analyzer& analyzer_;
    ledger::Ledger& ledger_;
    shadow::Shadow& shadow_;
    Guarded<std::shared_ptr<const policy::PolicySet>> policies_{std::make_shared<const policy::PolicySet>()};
};

}  // namespace firn::proxy::gateway
