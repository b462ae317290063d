// Follows a column back through aliases, CTEs and derived tables.
#pragma once

#include <set>

#include "rewriter/binder/statement.hpp"

namespace firn::advisor {

struct Lineage {
    const sql::Source* table = nullptr;  ///< Null if the value is computed on the way.
    sql::Name column = nullptr;
    bool may_be_unmatched = false;  ///< An outer join on the way may fill it with NULL.
    bool is_shared = false;         ///< A CTE on the way has other readers.
};

bool mentions(const sql::Expr& expr, const sql::Source& source);

/// Whether it reads no column and holds no subquery.
bool is_constant(const sql::Expr& expr);

/// Where several tables may own the name, it follows the first.
Lineage trace(const sql::Statement& statement, const sql::Reference& reference);

/// Every source that the values of these names may come from, also through computed columns.
std::set<const sql::Source*> sources_behind(const sql::Statement& statement,
                                            std::vector<const sql::Reference*> names);

}  // namespace firn::advisor
