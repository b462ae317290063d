// What truncate_reload and trickle_dml share.
#pragma once

#include "advisor/workload/workload.hpp"

namespace firn::advisor {

/// Each time that the table was emptied and then refilled by many INSERT ... VALUES: those inserts.
std::vector<Runs> row_by_row_refills(const Table& table);

/// `runs`, and the COMMIT statements that follow them in their sessions.
Runs with_commits(const Workload& workload, const Runs& runs);

}  // namespace firn::advisor
