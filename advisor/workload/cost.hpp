// Rebuilds a warehouse's bill from its statements. Snowflake bills each running cluster by the second, for
// at least 60 seconds from each resume, and until it suspends. Statements that overlap share the seconds
// equally, and idle time goes to the statement that finished last before it.
#pragma once

#include "advisor/workload/workload.hpp"

namespace firn::advisor {

constexpr Millis minimum_billed = minute;

/// Settles the warehouse's auto-suspend and bill, and each run's credits.
void charge(Warehouse& warehouse, const std::vector<Run*>& runs, Millis default_auto_suspend,
            Millis history_end);

/// The bill for the same runs under another setting.
Bill bill_with(const Warehouse& warehouse, Millis auto_suspend);

/// Such as "10 min (assumed)".
std::string describe_auto_suspend(const Warehouse& warehouse);

}  // namespace firn::advisor
