// The error rates that docs/performance.md states, from firn's run order and judge on simulated timings.
#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <numbers>
#include <random>

#include "proxy/shadow/judge.hpp"
#include "proxy/shadow/statistics.hpp"

namespace firn::proxy::shadow {
namespace {

using ledger::Verdict;

constexpr int shapes = 5000;

struct Noise {
    const char* name;
    double jitter;        ///< The spread of the logarithm of a run's time.
    double stall_chance;  ///< A stall multiplies the time by a Pareto variable.
    double stall_tail;    ///< Its index. At 2 or less, its variance is infinite.
    /// The first run takes three times as long, and each leaves this share of its excess to the next.
    double cold_left = 0.1;
    double slowdown = 1;  ///< Each run takes this many times as long as the one before.
};
constexpr Noise busy{"busy", 0.15, 0.1, 1.5};
constexpr Noise rough{"rough", 0.25, 0.2, 1.5};
constexpr Noise chaotic{"chaotic", 0.5, 0.3, 1.0};
// With little jitter, a bias in the order of runs has nothing to hide behind.
constexpr Noise slow_to_warm{"slow to warm", 0.02, 0.1, 1.5, 0.5};
constexpr Noise slowing{"slowing", 0.02, 0.1, 1.5, 0, 1.1};

class Simulation {
public:
    Simulation(Noise noise, double true_ratio) : noise_(noise), true_ratio_(true_ratio) {}

    /// The share of shapes whose interval lies wholly below the true ratio at any look.
    double ever_too_low() {
        int missed = 0;
        for (int shape = 0; shape < shapes; ++shape) {
            std::vector<ledger::Timing> timings;
            bool is_missed = false;
            while (timings.size() < most_timings) {
                timings.push_back(trial(timings.size()).timing);
                const std::optional<Interval> interval = interval_of(timings);
                is_missed |= interval && interval->high < true_ratio_;
            }
            missed += is_missed ? 1 : 0;
        }
        return share("too low", missed);
    }

    /// The share of shapes that are promoted at any look, up to `trials` trials.
    double promoted_within(int trials) {
        int promoted = 0;
        for (int shape = 0; shape < shapes; ++shape) {
            Verdict verdict;
            while (verdict.trials < trials && wants_trial(verdict, 0)) {
                judge(verdict, trial(verdict.timings.size()), {}, 0);
            }
            promoted += verdict.status == Verdict::Status::proven ? 1 : 0;
        }
        return share("promoted within " + std::to_string(trials) + " trials", promoted);
    }

private:
    double share(const std::string& what, int count) const {
        const double share = static_cast<double>(count) / shapes;
        std::cout << noise_.name << ", ratio " << true_ratio_ << ", " << what << ": " << 100 * share << "%\n";
        return share;
    }

    // By hand, since the standard's distributions differ from one library to the next.
    double uniform() { return (static_cast<double>(random_()) + 0.5) / (std::mt19937::max() + 1.0); }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    TrialResult trial(std::size_t earlier_timings) {
        double size_ms = 5000 * std::exp(normal());  // Each trial has its own literals.
        double coldness = 2;
        std::vector<Run> runs;
        for (const Side side : run_order(false, earlier_timings)) {
            double time = size_ms * (side == Side::candidate ? true_ratio_ : 1) * (1 + coldness);
            time *= std::exp(noise_.jitter * normal());
            time *= uniform() < noise_.stall_chance ? std::pow(uniform(), -1 / noise_.stall_tail) : 1;
            runs.push_back({side, {std::llround(time)}});
            coldness *= noise_.cold_left;
            size_ms *= noise_.slowdown;
        }
        return {.finding = TrialResult::Finding::same, .timing = timing_of(runs)};
    }

    Noise noise_;
    double true_ratio_;
    std::mt19937 random_{2026};
};

constexpr int five_trials = 5;  // Ten pairs.
constexpr int to_the_end = most_timings;

TEST(VerdictSimulation, FewRewritesWithoutAGainArePromoted) {
    for (const Noise& noise : {busy, rough, chaotic, slow_to_warm, slowing}) {
        EXPECT_LE(Simulation(noise, 1).promoted_within(to_the_end), 0.05) << noise.name;
    }
}

TEST(VerdictSimulation, NearlyEveryTwofoldGainIsPromotedWithinTenPairs) {
    for (const Noise& noise : {busy, slow_to_warm, slowing}) {
        EXPECT_GE(Simulation(noise, 0.5).promoted_within(five_trials), 0.9) << noise.name;
        EXPECT_GE(Simulation(noise, 0.5).promoted_within(to_the_end), 0.99) << noise.name;
    }
}

TEST(VerdictSimulation, MoreNoiseDelaysAPromotion) {
    EXPECT_GE(Simulation(rough, 0.5).promoted_within(five_trials), 0.85);
    EXPECT_GE(Simulation(rough, 0.5).promoted_within(to_the_end), 0.95);
    EXPECT_GE(Simulation(chaotic, 0.5).promoted_within(five_trials), 0.4);
    EXPECT_GE(Simulation(chaotic, 0.5).promoted_within(to_the_end), 0.5);
}

TEST(VerdictSimulation, TheIntervalHoldsThroughEveryLook) {
    // No stalls and no warming, either of which would make it more cautious.
    EXPECT_LE(Simulation({"jitter alone", 0.3, 0, 1, 0}, 0.95).ever_too_low(), 0.05);
}

}  // namespace
}  // namespace firn::proxy::shadow
