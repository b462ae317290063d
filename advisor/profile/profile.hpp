// One query's operators, from the rows of GET_QUERY_OPERATOR_STATS.
// Of an operator's attributes only the table and the kind of join are kept: the others hold SQL literals.
#pragma once

#include <span>

#include "advisor/input/rows.hpp"

namespace firn::advisor {

inline constexpr std::string_view operator_columns[] = {
    "OPERATOR_TYPE",
    "OPERATOR_STATISTICS",
    "OPERATOR_ID",
    "STEP_ID",
    "QUERY_ID",
    "PARENT_OPERATORS",
    "PARENT_OPERATOR_ID",
    "EXECUTION_TIME_BREAKDOWN",
    "OPERATOR_ATTRIBUTES",
};

struct Operator {
    std::string query_id;
    std::int64_t step = 0;
    std::int64_t id = 0;
    std::optional<std::int64_t> parent;  ///< The first, if it has several.
    std::string type;
    std::string detail;
    double time_share = 0;
    std::optional<double> input_rows;
    std::optional<double> output_rows;
    double local_spill = 0;
    double remote_spill = 0;
    double partitions_scanned = 0;
    double partitions_total = 0;
    std::vector<std::string> remarks;
};

/// `row` has the columns of `operator_columns`. Throws InputError.
Operator to_operator(const Row& row);

/// The operators of one query, with the hottest first and with remarks. Throws InputError.
std::vector<Operator> profile(std::vector<Operator> operators);

std::string terminal_profile(const std::vector<Operator>& operators);

}  // namespace firn::advisor
