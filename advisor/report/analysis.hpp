// All that a report shows, in plain values. Credits are estimates, for a month of 30 days.
#pragma once

#include "advisor/findings/finding.hpp"
#include "advisor/input/rows.hpp"

namespace firn::advisor {

struct RankedFinding : Finding {
    std::string_view kind;
    Effort effort = Effort::medium;
    std::optional<double> saving;  ///< Less what other findings already count.
    std::optional<double> saving_alone;
};

struct HotSpot {
    std::string name;
    std::size_t runs = 0;
    double credits = 0;
    double rewritable_credits = 0;  ///< Spent on statements that a rule would change.
    const Job* job = nullptr;       ///< For a shape.
};

struct DailyCredits {
    std::string date;
    double busy = 0;
    double idle = 0;
};

struct SkippedKind {
    std::string_view kind;
    std::string missing;  ///< The columns that it needs.
};

/// It points into the workload.
struct Analysis {
    const Workload* workload = nullptr;
    double credit_price = 0;
    BadRows bad_rows;

    double credits = 0;
    double idle_credits = 0;
    double rewritable_credits = 0;
    double saving = 0;
    std::vector<RankedFinding> findings;  ///< The most saving for the effort first.
    std::vector<SkippedKind> skipped;
    std::vector<std::string> limits;  ///< What this history cannot show.

    /// Each with the costliest first.
    std::vector<HotSpot> teams;
    std::vector<HotSpot> origins;
    std::vector<HotSpot> shapes;
    std::vector<HotSpot> rules;
    std::vector<const Warehouse*> warehouses;
    std::vector<DailyCredits> days;  ///< As spent, not for a month.

    /// Such as "1,200 statements from 2026-03-01 to 2026-03-14".
    std::string coverage() const;
};

Analysis analyze(const Workload& workload, double credit_price, BadRows bad_rows);

std::string_view to_string(Effort effort);

/// Runs every detector whose columns the workload has, and fills in `findings`, `saving` and `skipped`.
void add_findings(Analysis& analysis);
/// After that, fills in `limits`.
void add_limits(Analysis& analysis);

}  // namespace firn::advisor
