// ACCOUNT_USAGE.QUERY_HISTORY: how to export it, and what a row of it means.
#pragma once

#include "advisor/input/record.hpp"
#include "advisor/input/rows.hpp"

namespace firn::advisor {

/// The query that exports the last `days` days, with every column that firn reads.
std::string history_query(int days);

/// `row` has the columns of `column_names`, and the record points into it. Throws InputError.
Record to_record(const Row& row, const std::string& time_format);

/// Such as MEDIUM, as CREATE WAREHOUSE takes it. Empty if no standard size has that rate.
std::string_view size_with_rate(double credits_per_hour);

}  // namespace firn::advisor
