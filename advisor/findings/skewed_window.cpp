// A slow window that sends every row, or every row that an outer join left unmatched, to one worker.
#include "advisor/findings/finding.hpp"

namespace firn::advisor {
namespace {

constexpr double least_execution = minute;

void describe_missing_key(const Job& job, const SkewedWindow& window, Finding& finding) {
    finding.summary = "A slow window with no PARTITION BY";
    finding.evidence.push_back(
        fill("{} has no PARTITION BY, so all rows form one partition.", {window.function}));
    finding.advice =
        "Partition it by a key. For a unique id, use a hash of the key or a sequence; for a grand "
        "total, join to an aggregate; for the top rows, use ORDER BY with LIMIT.";
    finding.trade_off =
        "A rank or a running total over the whole table has no exact equivalent by partition.";
    finding.sql = fill(
        "-- How many rows does it sort together?\nSELECT COUNT(*) FROM {};\n-- The fix:\n"
        "-- <function> OVER (PARTITION BY <key> ORDER BY ...)",
        {job.logic->reads.empty() ? "<its input>" : job.logic->reads.front().table});
}

void describe_null_key(const SkewedWindow& window, Finding& finding) {
    finding.summary = "A slow window keyed on the optional side of an outer join";
    finding.evidence.push_back(fill(
        "{} is partitioned by {}{}. Every row without a match has NULL there, and lands in one partition.",
        {window.function, window.key, window.key_table.empty() ? "" : " of " + window.key_table}));
    finding.advice =
        "Run the probe. If many keys are NULL, give those rows a second key that spreads them, or "
        "compute the window before the join.";
    finding.trade_off =
        "The window's value changes for each row in which that column is NULL, and for any row that a "
        "default puts in their partition. So this is safe only where it is "
        "discarded for them. firn's split_null_partitions rule applies it when it can prove that.";
    finding.sql = fill(
        "SELECT COUNT_IF({} IS NULL) / COUNT(*) AS unmatched_share FROM <the same joins>;\n\n"
        "-- The fix, in the window:\nPARTITION BY <the present keys>, IFF({} IS NULL, HASH(<row key>), 0)",
        {window.key_as_written, window.key_as_written});
}

void detect(const Workload& workload, Findings& findings) {
    for (const Job& job : workload.jobs) {
        if (!job.logic->query || job.logic->query->skewed_windows.empty()) {
            continue;
        }
        const Runs slow = where(job.runs, [](const Run& run) { return run.execution >= least_execution; });
        if (!is_habit(slow, job.runs)) {
            continue;
        }
        Finding& finding = findings.emplace_back(Finding{
            .subject = subject_of(job),
            .evidence = {fill("It was slow in {}.", {describe_runs(slow)})},
            .assumption = "Slow runs become 30% shorter. `firn profile` shows the window's real share.",
            .claim = Claim{slow, 0.3, 0},
            .job = &job,
        });
        const SkewedWindow& window = job.logic->query->skewed_windows.front();
        if (window.key.empty()) {
            describe_missing_key(job, window, finding);
        } else {
            describe_null_key(window, finding);
        }
    }
}

}  // namespace

Detector skewed_window() {
    return {"skewed_window", Effort::medium, {needs::text, needs::duration}, detect};
}

}  // namespace firn::advisor
