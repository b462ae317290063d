// A scheduled COPY INTO that mostly finds no new file.
#include "advisor/findings/finding.hpp"

namespace firn::advisor {
namespace {

constexpr std::size_t least_runs = 10;
constexpr double least_empty_share = 0.6;

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        const Runs loads = with_verb(table.writes, Verb::load);
        const Runs empty =
            where(loads, [](const Run& run) { return run.counts_inserts && run.rows_changed == 0; });
        if (loads.size() < least_runs || share(empty, loads) < least_empty_share ||
            !schedule_of(burst_starts(loads, 10 * second))) {
            continue;
        }
        const Job& job = *loads.back()->job;
        findings.push_back({
            .subject = table.name,
            .summary = "A scheduled COPY that mostly loads nothing",
            .evidence = {fill("COPY INTO: {}.", {describe_runs(loads)}),
                         fill("{} of them loaded no row.", {format::percent(share(empty, loads))})},
            .advice = "Let Snowpipe load each file when it arrives, and stop the schedule.",
            .trade_off =
                "Snowpipe is billed apart, needs the bucket's event notifications, and does not keep "
                "files in order. By default it skips a bad file where COPY fails. It does not know what COPY "
                "has loaded, so refresh it with care.",
            .sql =
                fill(R"(-- It needs an external stage. On Azure or Google Cloud, add INTEGRATION = '<NAME>'.
-- A pipe takes no FILES, FORCE, PURGE, SIZE_LIMIT, RETURN_FAILED_ONLY or ON_ERROR = ABORT_STATEMENT.
CREATE PIPE {} AUTO_INGEST = TRUE AS
COPY INTO {} <as now, with its columns, pattern and format, from {}>;)",
                     {with_suffix(table.name, "_PIPE"), table.name,
                      job.facts.other_name.empty() ? "its stage" : job.facts.other_name}),
            .assumption = "The empty runs stop, with the idle time that only they cause. Snowpipe costs what "
                          "the other runs do now.",
            .claim = Claim{empty, 1, 1, true},
            .job = &job,
        });
    }
}

}  // namespace

Detector polling_copy() {
    return {"polling_copy", Effort::low, {needs::text, needs::rows}, detect};
}

}  // namespace firn::advisor
