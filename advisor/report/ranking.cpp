// Runs the detectors, counts each saving once, and ranks what they found.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "advisor/report/analysis.hpp"
#include "advisor/workload/cost.hpp"

namespace firn::advisor {

#define FIRN_FINDING(kind) Detector kind();
#include "advisor/findings/list.inc"
#undef FIRN_FINDING

namespace {

std::vector<Detector> all_detectors() {
    return {
#define FIRN_FINDING(kind) kind(),
#include "advisor/findings/list.inc"
#undef FIRN_FINDING
    };
}

std::vector<std::string> missing_columns(const Detector& detector, const Workload& workload) {
    std::vector<std::string> missing;
    for (const std::vector<Column>& group : detector.needs) {
        if (std::ranges::none_of(group, [&](Column column) { return workload.has(column); })) {
            missing.emplace_back(column_names[index_of(group.front())]);
        }
    }
    return missing;
}

/// `stopped` holds the claim's runs, if they stop.
double idle_share_of(const Claim& claim, StoppedRuns& stopped) {
    const double idle = total(claim.runs, &Run::idle_credits);
    const bool needs_a_replay = claim.stops_runs && idle > 0;
    return claim.idle_share * (needs_a_replay ? stopped.idle_credits_saved(claim.runs) / idle : 1);
}

/// If nothing else changes.
double worth(const Finding& finding) {
    if (!finding.claim) {
        return 0;
    }
    const Claim& claim = *finding.claim;
    StoppedRuns stopped;
    if (claim.stops_runs) {
        stopped.add(claim.runs);
    }
    return total(claim.runs, &Run::busy_credits) * claim.busy_share +
           total(claim.runs, &Run::idle_credits) * idle_share_of(claim, stopped);
}

/// Keeps what is left of each run's cost, as findings take their shares of it in turn.
class Savings {
public:
    /// The runs of these and all earlier findings stop together: each might otherwise keep the warehouse
    /// awake.
    void expect(const Findings& findings) {
        for (const Finding& finding : findings) {
            if (finding.claim && finding.claim->stops_runs) {
                stopped_.add(finding.claim->runs);
            }
        }
    }

    double take(const Claim& claim) {
        const double idle_share = idle_share_of(claim, stopped_);
        double saved = 0;
        for (const Run* run : claim.runs) {
            auto& [busy, idle] = left_.try_emplace(run, run->busy_credits, run->idle_credits).first->second;
            saved += busy * claim.busy_share + idle * idle_share;
            busy *= 1 - claim.busy_share;
            idle *= 1 - idle_share;
        }
        return saved;
    }

private:
    std::unordered_map<const Run*, std::pair<double, double>> left_;
    StoppedRuns stopped_;
};

/// Of several findings of one kind and subject, the one that is worth most speaks for all.
void add_kind(const Detector& detector, Findings found, Savings& savings, Analysis& analysis) {
    savings.expect(found);
    std::multimap<std::pair<double, std::string>, Finding*> by_worth;
    for (Finding& finding : found) {
        by_worth.emplace(std::pair(-worth(finding), finding.subject), &finding);
    }
    std::map<std::string, std::size_t> positions;
    for (const auto& [key, finding] : by_worth) {
        const auto [position, is_new] = positions.try_emplace(finding->subject, analysis.findings.size());
        if (is_new) {
            analysis.findings.push_back({*finding, detector.kind, detector.effort});
        }
        RankedFinding& ranked = analysis.findings[position->second];
        if (!is_new && finding->job != nullptr) {
            ranked.evidence.push_back(
                fill("Also, in shape {}: {}.", {finding->job->shape, finding->summary}));
        }
        if (finding->claim) {
            const double saving = analysis.workload->per_month(savings.take(*finding->claim));
            ranked.saving = ranked.saving.value_or(0) + saving;
            ranked.saving_alone =
                ranked.saving_alone.value_or(0) + analysis.workload->per_month(worth(*finding));
            analysis.saving += saving;
        }
        ranked.claim.reset();
    }
}

}  // namespace

void add_findings(Analysis& analysis) {
    Savings savings;
    for (const Detector& detector : all_detectors()) {
        if (const auto missing = missing_columns(detector, *analysis.workload); !missing.empty()) {
            analysis.skipped.push_back({detector.kind, join(missing, " and ")});
            continue;
        }
        Findings found;
        detector.detect(*analysis.workload, found);
        add_kind(detector, std::move(found), savings, analysis);
    }
    std::ranges::stable_sort(analysis.findings, std::greater(), [](const RankedFinding& finding) {
        return finding.saving.value_or(-1) / static_cast<int>(finding.effort);
    });
}

std::string_view to_string(Effort effort) {
    return effort == Effort::low ? "low" : effort == Effort::medium ? "medium" : "high";
}

}  // namespace firn::advisor
