// The ORDER BY that follows a set operation or brackets, and so belongs to no SELECT.
#pragma once

#include "rewriter/sql/tree.hpp"

namespace firn::sql {

/// Makes opaque the SELECTs within `query` that its sort keys may see into.
void open_to_outer_sort(Query& query);

/// Whether the key is sure to mean an output column, by its position or its name alone.
bool picks_an_output(const Expr& key, const Query& query, const Tokens& tokens);

}  // namespace firn::sql
