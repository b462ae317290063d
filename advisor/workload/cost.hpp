// Rebuilds a warehouse's bill from its statements. Snowflake bills each running cluster by the second, for
// at least 60 seconds from each resume, and until it suspends. Statements that overlap share the seconds
// equally, and idle time goes to the statement that finished last before it.
#pragma once

#include <unordered_map>

#include "advisor/workload/workload.hpp"

namespace firn::advisor {

constexpr Millis minimum_billed = minute;

/// Settles the warehouse's auto-suspend and bill, and each run's credits.
void charge(Warehouse& warehouse, const std::vector<Run*>& runs, Millis default_auto_suspend,
            Millis history_end);

/// The bill for the same runs under another setting.
Bill bill_with(const Warehouse& warehouse, Millis auto_suspend);

/// Runs that no longer take place. Their idle time is saved only where no other run keeps the warehouse
/// awake.
class StoppedRuns {
public:
    void add(const Runs& runs);
    /// `runs` are among those that were added.
    double idle_credits_saved(const Runs& runs);

private:
    const Run* last_kept_before(const Run& run);

    /// For each stopped run, an earlier one with only stopped runs between the two.
    std::unordered_map<const Run*, const Run*> earlier_;
};

/// Such as "10 min (assumed)".
std::string describe_auto_suspend(const Warehouse& warehouse);

}  // namespace firn::advisor
