#include "proxy/shadow/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace firn::proxy::shadow {
namespace {

using ledger::Cost;
using ledger::Timing;

/// Added to both times, so that 1 ms against 3 ms is no finding.
constexpr std::int64_t resolution_ms = 10;

/// Most is spent at the fifth trial, where the interval first has enough degrees of freedom to use it.
/// The looks share their data, so together they err less often than these add up to: under 5%.
double error_allowed_at(std::size_t timings) {
    constexpr std::array early = {0.005, 0.01, 0.03};
    constexpr double later = 0.006;
    const std::size_t look = timings - fewest_timings;
    return look < early.size() ? early.at(look) : later;
}

double critical_value(std::size_t timings) {
    static const auto values = [] {
        std::array<double, most_timings + 1> table{};
        for (std::size_t count = fewest_timings; count <= most_timings; ++count) {
            const boost::math::students_t distribution(static_cast<double>(count - 1));
            table.at(count) = quantile(distribution, 1 - error_allowed_at(count));
        }
        return table;
    }();
    return values.at(std::min(timings, most_timings));
}

Cost mean_cost(std::span<const Timing> timings, Cost Timing::*side) {
    Cost mean;
    for (const auto figure : {&Cost::execution_ms, &Cost::bytes_scanned, &Cost::bytes_spilled}) {
        for (const Timing& timing : timings) {
            mean.*figure += timing.*side.*figure;
        }
        mean.*figure /= static_cast<std::int64_t>(timings.size());
    }
    mean.credits_per_hour = (timings.back().*side).credits_per_hour;
    return mean;
}

}  // namespace

std::vector<Side> run_order(bool on_two_warehouses, std::size_t earlier_timings) {
    using enum Side;
    const auto [outer, inner] =
        earlier_timings % 2 == 0 ? std::pair(baseline, candidate) : std::pair(candidate, baseline);
    if (on_two_warehouses) {
        return {baseline, candidate, outer, inner, inner, outer};
    }
    return {baseline, outer, inner, inner, outer};
}

Timing timing_of(std::span<const Run> runs) {
    const auto quickest = [counted = runs.last(4)](Side side) {
        std::optional<Cost> best;
        for (const Run& run : counted) {
            if (run.side == side && (!best || run.cost.execution_ms < best->execution_ms)) {
                best = run.cost;
            }
        }
        return best.value_or(Cost());
    };
    return {quickest(Side::baseline), quickest(Side::candidate)};
}

double ratio_of(const Timing& timing) {
    const auto weight = [](const Cost& cost) {
        return static_cast<double>((cost.execution_ms + resolution_ms) * cost.credits_per_hour);
    };
    return weight(timing.candidate) / weight(timing.baseline);
}

std::optional<Interval> interval_of(std::span<const Timing> timings) {
    if (timings.size() < fewest_timings) {
        return std::nullopt;
    }
    const auto count = static_cast<double>(timings.size());
    double mean = 0;
    for (const Timing& timing : timings) {
        mean += std::log(ratio_of(timing)) / count;
    }
    double variance = 0;
    for (const Timing& timing : timings) {
        variance += std::pow(std::log(ratio_of(timing)) - mean, 2) / (count - 1);
    }
    const double margin = critical_value(timings.size()) * std::sqrt(variance / count);
    return Interval{std::exp(mean - margin), std::exp(mean), std::exp(mean + margin)};
}

Timing mean_of(std::span<const Timing> timings) {
    if (timings.empty()) {
        return {};
    }
    return {mean_cost(timings, &Timing::baseline), mean_cost(timings, &Timing::candidate)};
}

}  // namespace firn::proxy::shadow
