// The binder: one walk over the tree that records what every name means. Rules never resolve names
// themselves.
#pragma once

#include "rewriter/binder/statement.hpp"

namespace firn::sql {

/// Sets the fields that the tree marks as the binder's, and the statement's lists.
void bind(Statement& statement, const Options& options);

}  // namespace firn::sql
