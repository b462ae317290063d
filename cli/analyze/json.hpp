// What `firn analyze --json` and `firn profile --json` print. docs/analyze.md lists the members.
#pragma once

#include "advisor/profile/profile.hpp"
#include "advisor/report/analysis.hpp"

namespace firn::cli {

std::string to_json(const advisor::Analysis& analysis);
std::string to_json(const std::vector<advisor::Operator>& operators);

}  // namespace firn::cli
