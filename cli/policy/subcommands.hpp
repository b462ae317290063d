// The subcommands of firn policy, and what they share.
#pragma once

#include "cli/command.hpp"
#include "proxy/policy/policy.hpp"

namespace firn::cli {

Command policy_diff_command();
Command policy_explain_command();

/// Throws, with every error, if firn serve would refuse the folder.
proxy::policy::PolicySet load_policies(const std::string& folder);

/// "default", or such as "priority 10".
std::string rank_of(const proxy::policy::Policy& policy);

}  // namespace firn::cli
