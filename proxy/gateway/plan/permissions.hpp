// Which rewrite a policy allows for a statement. The proxy and `firn policy diff` both ask here, so they
// agree.
#pragma once

#include <firn/rewriter.hpp>

#include "proxy/gateway/reasons.hpp"
#include "proxy/policy/policy.hpp"

namespace firn::proxy::gateway {

bool trusts_catalog_types(const std::string& rule);

/// Why the policy neither rewrites nor routes this statement, whatever its modes.
std::optional<Reason> out_of_reach(const policy::Choice& choice, const std::string& user,
                                   const policy::Subject& subject);

/// Why the policy neither sends nor tries a rewrite. `hands_off` is any reason to leave the statement alone.
std::optional<Reason> objection_of_policy(const policy::Policy& policy, const policy::Subject& subject,
                                          const std::optional<Reason>& hands_off);

/// With the rules whose mode is `least` or a bolder one.
ledger::Recipe recipe_of(const policy::Policy& policy, policy::Mode least, bool catalog_is_stale = false);

/// The rules and their switches, as the rewriter takes them.
void apply_recipe(const ledger::Recipe& recipe, Options& options);

}  // namespace firn::proxy::gateway
