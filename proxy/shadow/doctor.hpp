// Checks on a real account what firn needs, and what it assumes of Snowflake's unpublished protocol.
// It writes nothing, and runs a few tiny queries on the service login's warehouse.
#pragma once

#include "proxy/policy/policy.hpp"
#include "proxy/snowflake/service_session.hpp"
#include "proxy/snowflake/session.hpp"

namespace firn::proxy::shadow {

struct Diagnosis {
    std::string check;
    std::string problem;  ///< Empty if the check passed.
    std::string remedy;
};

/// What firn serve is told, which makes up for what the account lacks.
struct Remedies {
    bool has_catalog_file = false;
    snowflake::Parameters account_parameters;
};

/// Reports each check as it ends. It stops early if it cannot log in.
void examine(snowflake::ServiceLogin& login, const std::vector<policy::Policy>& policies,
             const Remedies& remedies, const std::function<void(const Diagnosis&)>& report);

}  // namespace firn::proxy::shadow
