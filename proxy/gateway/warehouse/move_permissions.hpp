// Which hints, and which moves to another warehouse, a policy allows. `firn policy diff` asks here too.
#pragma once

#include "proxy/gateway/reasons.hpp"
#include "proxy/policy/policy.hpp"

namespace firn::proxy::gateway {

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
