#pragma once

#include "rewriter/analysis/usage.hpp"
#include "rewriter/rules/rule.hpp"

namespace firn::rewriting {

/// Erases the items of `block` that `usage` does not need, and renumbers the ordinals after them.
/// Returns whether any went.
bool erase_unneeded_items(Pass& pass, const sql::Block& block, const sql::Usage& usage);

}  // namespace firn::rewriting
