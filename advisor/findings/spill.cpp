// A statement that needs more memory than its warehouse has.
#include "advisor/findings/finding.hpp"
#include "advisor/input/history.hpp"

namespace firn::advisor {
namespace {

constexpr double least_local_spill = 5 * gigabyte;
constexpr double least_local_share_of_scan = 0.1;
constexpr double least_remote_spill = 100 * megabyte;
constexpr double least_execution_if_once = 30 * minute;

bool spills_remotely(const Run& run) {
    return run.remote_spill >= least_remote_spill;
}

bool spills(const Run& run) {
    if (run.is_adaptive) {
        return false;  // It has no size to raise.
    }
    return spills_remotely(run) || (run.local_spill >= least_local_spill &&
                                    run.local_spill >= least_local_share_of_scan * run.bytes_scanned);
}

Finding describe(const Job& job, const Runs& spilling) {
    const Run& last = *spilling.back();
    const std::string_view next_size = size_with_rate(last.credits_per_hour * 2);
    Finding finding{
        .subject = subject_of(job),
        .summary = "Spills to local disk",
        .evidence = {fill("It spilled in {}.", {describe_runs(spilling)}), describe_spill(spilling),
                     fill("The next size costs twice as much a second, so it breaks even at {} a run.",
                          {format::duration(median(spilling, &Run::execution) / 2)})},
        .advice =
            "Try it on a warehouse one size up, and keep that if it beats the break-even. Otherwise split "
            "the work by date or key, or carry fewer columns into its joins and sorts.",
        .trade_off = "A larger warehouse also idles at twice the price, so move only this job to it.",
        .sql = fill(
            "CREATE WAREHOUSE IF NOT EXISTS {} WAREHOUSE_SIZE = {}\n  AUTO_SUSPEND = 60 AUTO_RESUME = TRUE "
            "INITIALLY_SUSPENDED = TRUE\n  GENERATION = '<as now>' ENABLE_QUERY_ACCELERATION = <as now>;\n"
            "-- Run the statement there, and compare its execution time.",
            {with_suffix(warehouse_of(last), "_BIG"), next_size.empty() ? "<next size>" : next_size}),
        .assumption = "With local spill alone, a larger size is faster but often costs the same.",
        .job = &job,
    };
    if (const Runs remote = where(spilling, spills_remotely); !remote.empty()) {
        finding.summary = "Spills to remote storage";
        finding.assumption = "Without remote spill it runs three times as fast on the next size.";
        finding.claim = Claim{remote, 1.0 / 3, 0};
    }
    if (next_size.empty() && last.credits_per_hour > 0) {
        finding.evidence.pop_back();
        finding.advice = "Split the work by date or key, or carry fewer columns into its joins and sorts.";
        finding.trade_off = "The parts must be put together again.";
        finding.sql = "-- `firn profile` shows the operator that spills.";
        finding.assumption = "It already has the largest size.";
        finding.claim.reset();
    }
    return finding;
}

void detect(const Workload& workload, Findings& findings) {
    for (const Job& job : workload.jobs) {
        const Runs spilling = where(job.runs, spills);
        const bool is_one_grave_run = job.runs.size() == 1 && !spilling.empty() &&
                                      spills_remotely(*spilling.front()) &&
                                      spilling.front()->execution >= least_execution_if_once;
        if (is_habit(spilling, job.runs)) {
            findings.push_back(describe(job, spilling));
        } else if (is_one_grave_run) {
            Finding& finding = findings.emplace_back(describe(job, spilling));
            finding.claim.reset();
            finding.assumption = "It ran only once, so it may never run again.";
        }
    }
}

}  // namespace

Detector spill() {
    return {"spill", Effort::low, {needs::spill, needs::text}, detect};
}

}  // namespace firn::advisor
