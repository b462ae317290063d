// The YAML form of one policy. docs/policies.md describes it.
#pragma once

#include <optional>

#include "proxy/policy/loader.hpp"

namespace firn::proxy::policy {

struct ReadPolicy {
    Policy policy;
    /// As file:line, for errors that concern two files.
    std::string team_at;
    std::string match_at;
};

/// Adds every error and warning to `report`. Unset if the file has an error.
std::optional<ReadPolicy> read_policy_file(const PolicyFile& file, Loaded& report);

}  // namespace firn::proxy::policy
