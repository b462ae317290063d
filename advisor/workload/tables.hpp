#pragma once

#include "advisor/workload/workload.hpp"

namespace firn::advisor {

/// Makes the workload's tables, and ties each job to those that it reads and writes. A table that is built
/// under one name and then renamed, swapped in or merged by dbt counts as the table that it becomes.
void link_tables(Workload& workload);

/// The NAME of DB.SCHEMA.NAME.
std::string_view last_part(std::string_view name);

}  // namespace firn::advisor
