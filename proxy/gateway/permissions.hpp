// What a policy allows for one statement. The proxy and `firn policy diff` both ask here, so they agree.
#pragma once

#include <firn/outline.hpp>

#include "proxy/gateway/reasons.hpp"
#include "proxy/policy/policy.hpp"

namespace firn::proxy::gateway {

/// Whether a comment holds `firn:off` or `firn: off`.
bool opts_out(const Outline& outline);

/// Why no policy may have this text rewritten, if there is a reason.
std::optional<Reason> objection_to_text(StatementKind kind, bool opts_out, bool reads_last_query_id);

/// Why this text may not be rewritten under these parameters, if there is a reason.
std::optional<Reason> objection_of_parameters(const snowflake::Parameters& parameters, std::string_view sql);
/// Whether a rewrite of `sql` that `recipe` made earlier may not be sent under these parameters.
bool rule_out(const snowflake::Parameters& parameters, const ledger::Recipe& recipe, std::string_view sql);
bool rule_out_some_rewrite(const snowflake::Parameters& parameters);

/// Whether this logged reason would hold under any policy. The log gives such a one before the policy's own.
bool holds_under_any_policy(std::string_view code);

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

/// `unparsed` says that the subject's tables are unknown.
bool gets_hints(const policy::Policy& policy, const policy::Subject& subject, bool unparsed);

struct WantedMove {
    std::string_view from;  ///< Where the statement runs if it is not moved.
    snowflake::Size to;
    bool in_session;  ///< A driver's statement, which takes a USE WAREHOUSE.
};

/// The routing code of what the policy has against the move, or nothing.
std::string_view objection_to_move(const policy::Policy& policy, const WantedMove& move,
                                   const std::optional<Reason>& hands_off);

/// The warehouse that this caller's login is given in place of its own, or nothing.
std::string warehouse_at_login(const policy::Policy& policy, const policy::Caller& caller);

}  // namespace firn::proxy::gateway
