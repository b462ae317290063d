// From timed runs to an interval on the cost ratio. docs/shadow.md gives the method and its error rates.
#pragma once

#include <optional>
#include <span>

#include "proxy/ledger/verdicts.hpp"

namespace firn::proxy::shadow {

enum class Side { baseline, candidate };

/// The runs of one trial. The first on each warehouse only warms its cache, and the other four are ABBA.
/// Keeping a side's quicker run favours A if the warehouse drifts, and B if only the first run is still
/// cold. So the sides swap places with each timing, and what is due to the order widens the interval.
std::vector<Side> run_order(bool on_two_warehouses, std::size_t earlier_timings = 0);

struct Run {
    Side side = Side::baseline;
    ledger::Cost cost;
};

/// The quicker of each side's last two runs: a busy warehouse can only add time.
ledger::Timing timing_of(std::span<const Run> runs);

/// The candidate's cost over the baseline's.
double ratio_of(const ledger::Timing& timing);

constexpr std::size_t fewest_timings = 3;
constexpr std::size_t most_timings = 10;

struct Interval {
    double low = 0;
    double estimate = 0;
    double high = 0;
};

/// Unset below `fewest_timings`. It allows for being looked at after every timing up to `most_timings`:
/// the chance that `high` is ever below the true ratio is under 5%, and the same holds for `low`.
std::optional<Interval> interval_of(std::span<const ledger::Timing> timings);

/// The mean of each figure. All zero for no timings.
ledger::Timing mean_of(std::span<const ledger::Timing> timings);

}  // namespace firn::proxy::shadow
