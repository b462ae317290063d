// Work that a built-in function does for less: a great-circle formula, or an exact distinct count.
#include "advisor/findings/finding.hpp"

namespace firn::advisor {
namespace {

constexpr double least_total_for_formula = minute;
constexpr double least_execution_for_count = minute;
constexpr double least_execution_for_frequent_count = 20 * second;
constexpr double least_total_for_frequent_count = hour;
constexpr double least_bytes_for_count = 5 * gigabyte;

void detect_formula(const Job& job, Findings& findings) {
    if (!job.logic->has_great_circle_formula || total(job.runs, &Run::execution) < least_total_for_formula) {
        return;
    }
    findings.push_back({
        .subject = subject_of(job),
        .summary = "A hand-written great-circle formula",
        .evidence = {"It combines SIN, COS and an inverse function as a great-circle distance does.",
                     describe_runs(job.runs) + "."},
        .advice = "Replace the formula with HAVERSINE, which takes degrees and gives kilometres.",
        .trade_off = "Distances differ in the last digits, and more if the formula used another radius.",
        .sql = "HAVERSINE(<lat1>, <lon1>, <lat2>, <lon2>)  -- times 0.621371 for miles",
        .assumption = "Runs become 15% shorter.",
        .claim = Claim{job.runs, 0.15, 0},
        .job = &job,
    });
}

void detect_distinct_count(const Workload& workload, const Job& job, Findings& findings) {
    // A test must be exact.
    if (!job.logic->counts_distinct || job.facts.is_dbt_test) {
        return;
    }
    const bool is_frequent = total(job.runs, &Run::execution) >= least_total_for_frequent_count;
    const Runs costly = where(job.runs, [&](const Run& run) {
        return run.execution >=
                   (is_frequent ? least_execution_for_frequent_count : least_execution_for_count) &&
               (!workload.has(Column::bytes_scanned) || run.bytes_scanned >= least_bytes_for_count);
    });
    if (!is_habit(costly, job.runs)) {
        return;
    }
    findings.push_back({
        .subject = subject_of(job),
        .summary = "A costly exact distinct count",
        .evidence = {fill("It uses COUNT(DISTINCT ...), and was costly in {}.", {describe_runs(costly)})},
        .advice = "Where an estimate will do, use APPROX_COUNT_DISTINCT.",
        .trade_off = "The number changes: it is off by about 1.6% on average. Not for billing or finance.",
        .sql = "APPROX_COUNT_DISTINCT(<column>)  -- in place of COUNT(DISTINCT <column>)",
        .assumption = "Costly runs become 30% shorter.",
        .claim = Claim{costly, 0.3, 0},
        .job = &job,
    });
}

void detect(const Workload& workload, Findings& findings) {
    for (const Job& job : workload.jobs) {
        detect_formula(job, findings);
        detect_distinct_count(workload, job, findings);
    }
}

}  // namespace

Detector builtin_function() {
    return {"builtin_function", Effort::low, {needs::text, needs::duration}, detect};
}

}  // namespace firn::advisor
