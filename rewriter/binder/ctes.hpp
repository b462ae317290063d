// Which CTE a table name means at some place in the text.
#pragma once

#include <vector>

#include "rewriter/sql/tree.hpp"

namespace firn::sql {

/// The first `count` CTEs of `owner`, and then those of the enclosing queries.
struct CteScope {
    Query* owner = nullptr;
    std::size_t count = 0;
    const CteScope* outer = nullptr;
};

/// Every CTE that `name` might mean here, innermost first. One is the usual answer; which of several wins,
/// and whether RECURSIVE makes later ones visible, is not documented.
std::vector<Cte*> ctes_named(const CteScope* scope, Name name);

}  // namespace firn::sql
