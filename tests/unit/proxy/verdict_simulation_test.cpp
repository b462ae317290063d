// The error rates that docs/shadow.md states, from firn's own run order and judge on simulated timings.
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

constexpr int shapes = 2000;

struct Noise {
    double jitter;        ///< The spread of the logarithm of a run's time.
    double stall_chance;  ///< A stall multiplies the time by a Pareto variable.
    double stall_tail;    ///< Its index. At 2 or less, its variance is infinite.
};
constexpr Noise busy{0.15, 0.1, 1.5};
constexpr Noise chaotic{0.5, 0.3, 1.0};

class Simulation {
public:
    Simulation(Noise noise, double true_ratio) : noise_(noise), true_ratio_(true_ratio) {}

    /// The share of shapes that are promoted at any look, up to `trials` trials.
    double promoted_within(int trials) {
        int promoted = 0;
        for (int shape = 0; shape < shapes; ++shape) {
            Verdict verdict;
            while (verdict.trials < trials && wants_trial(verdict, 0)) {
                judge(verdict, trial(), {}, 0);
            }
            promoted += verdict.status == Verdict::Status::proven ? 1 : 0;
        }
        const double share = static_cast<double>(promoted) / shapes;
        std::cout << "promoted: " << 100 * share << "%\n";
        return share;
    }

private:
    // By hand, since the standard's distributions differ from one library to the next.
    double uniform() { return (static_cast<double>(random_()) + 0.5) / (std::mt19937::max() + 1.0); }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    TrialResult trial() {
        const double size_ms = 5000 * std::exp(normal());  // Each trial has its own literals.
        double coldness = 2;  // The first run takes three times as long, and each leaves a tenth of that.
        std::vector<Run> runs;
        for (const Side side : run_order(false)) {
            double time = size_ms * (side == Side::candidate ? true_ratio_ : 1) * (1 + coldness);
            time *= std::exp(noise_.jitter * normal());
            time *= uniform() < noise_.stall_chance ? std::pow(uniform(), -1 / noise_.stall_tail) : 1;
            runs.push_back({side, {std::llround(time)}});
            coldness /= 10;
        }
        return {.finding = TrialResult::Finding::same, .timing = timing_of(runs)};
    }

    Noise noise_;
    double true_ratio_;
    std::mt19937 random_{2026};
};

TEST(VerdictSimulation, FewRewritesWithoutAGainArePromoted) {
    EXPECT_LE(Simulation(busy, 1).promoted_within(1000), 0.05);
    EXPECT_LE(Simulation(chaotic, 1).promoted_within(1000), 0.05);
}

TEST(VerdictSimulation, NearlyEveryTwofoldGainIsPromotedWithinTenPairs) {
    EXPECT_GE(Simulation(busy, 0.5).promoted_within(5), 0.9);  // A trial times two pairs.
    EXPECT_GE(Simulation(busy, 0.5).promoted_within(1000), 0.95);
}

TEST(VerdictSimulation, ChaosDelaysAPromotionRatherThanCausingOne) {
    const double early = Simulation(chaotic, 0.5).promoted_within(5);
    EXPECT_GT(Simulation(chaotic, 0.5).promoted_within(1000), early);
}

}  // namespace
}  // namespace firn::proxy::shadow
