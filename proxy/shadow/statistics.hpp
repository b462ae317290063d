// From timed runs to an interval on the cost ratio. docs/shadow.md gives the method and its error rates.
#pragma once

#include <optional>
#include <span>

#include "proxy/ledger/verdicts.hpp"

namespace firn::proxy::shadow {

enum class Side { baseline, candidate };

/// The runs of one trial. The first on each warehouse only warms its cache. The four that count are
/// mirrored, so a steady drift cancels, and what is left of the warming counts against the candidate.
std::vector<Side> run_order(bool on_two_warehouses);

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
/// the chance that `high` is ever below the true ratio is 5%, and the same holds for `low`.
std::optional<Interval> interval_of(std::span<const ledger::Timing> timings);

/// The mean of each figure. All zero for no timings.
ledger::Timing mean_of(std::span<const ledger::Timing> timings);

}  // namespace firn::proxy::shadow
