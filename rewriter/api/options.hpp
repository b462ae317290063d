#pragma once

#include <firn/rewriter.hpp>
#include <vector>

#include "rewriter/rules/rule.hpp"

namespace firn {

/// The rules that `options` choose, in the order in which they run.
std::vector<const rewriting::Rule*> chosen_rules(const Options& options);

}  // namespace firn
