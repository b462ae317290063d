// What unused_columns and wide_view share.
#pragma once

#include <set>

#include "advisor/workload/workload.hpp"

namespace firn::advisor {

struct ColumnUse {
    std::set<std::string> columns;  ///< All that the narrow runs may read.
    Runs narrow_runs;
    Runs whole_runs;  ///< They take every column, or firn cannot tell which.
};

/// What the table's readers take from it, tests aside. `known_columns` may be empty.
ColumnUse column_use(const Table& table, const std::set<std::string>& known_columns);

}  // namespace firn::advisor
