// dbt tests that scan one table again and again.
#include "advisor/findings/finding.hpp"

namespace firn::advisor {
namespace {

constexpr double least_execution = 10 * second;
constexpr double least_bytes = 5 * gigabyte;
constexpr double least_scans_per_day = 3;
constexpr double least_time_per_day = minute;
constexpr double least_time_for_batch = 2 * minute;

/// A test of a relationship reads two tables, and belongs to the first.
std::vector<const Job*> tests_of(const Table& table) {
    std::vector<const Job*> tests;
    for (const Job* reader : table.readers) {
        if (reader->facts.is_dbt_test && reader->inputs.front().table == &table) {
            tests.push_back(reader);
        }
    }
    return tests;
}

/// Runs of a test on a table that has not been written since that test last ran.
std::size_t count_repeats(const Table& table, const std::vector<const Job*>& tests) {
    std::size_t repeats = 0;
    for (const Job* test : tests) {
        for (std::size_t i = 1; i < test->runs.size(); ++i) {
            const Run& earlier = *test->runs[i - 1];
            const Run* write = last_before(table.writes, test->runs[i]->start);
            // The history does not show what Snowpipe loads.
            const bool has_grown = test->runs[i]->bytes_scanned > earlier.bytes_scanned;
            repeats +=
                write != nullptr && !table.is_view && write->start < earlier.start && !has_grown ? 1 : 0;
        }
    }
    return repeats;
}

/// The runs that are costly alone, and those of each batch in which many quick ones add up.
Runs costly_scans(const Runs& runs) {
    Runs scans;
    for (const Runs& batch : bursts(runs, 5 * minute)) {
        const bool adds_up = total(batch, &Run::execution) >= least_time_for_batch;
        const Runs costly = where(batch, [&](const Run& run) {
            return run.execution >= least_execution || run.bytes_scanned >= least_bytes ||
                   (adds_up && run.bytes_scanned >= gigabyte);
        });
        scans.insert(scans.end(), costly.begin(), costly.end());
    }
    return scans;
}

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        const std::vector<const Job*> tests = tests_of(table);
        const Runs scans = costly_scans(runs_of(tests));
        const auto days = static_cast<double>(days_with(scans));
        const auto count = static_cast<double>(scans.size());
        if (count < 2 * least_scans_per_day || count < least_scans_per_day * days ||
            total(scans, &Run::execution) < least_time_per_day * days) {
            continue;
        }
        const double batches = bursts(scans, 30 * minute).size();
        const std::size_t repeats = count_repeats(table, tests);
        // One combined scan is taken to cost as much as two tests.
        const double saved =
            std::max(1 - 2 * batches / count, static_cast<double>(repeats) / runs_of(tests).size());
        Finding& finding = findings.emplace_back(Finding{
            .subject = table.name,
            .summary = "dbt tests scan it again and again",
            .evidence = {fill(
                "{} made {}: {} a day, typically {} each.",
                {format::count(tests.size(), "test"), format::count(count, "costly scan"),
                 format::count(count / days), format::duration(median(scans, &Run::execution))})},
            .advice =
                "Combine the checks into one scan, limit them to new rows with dbt's `where`, and compare "
                "tables by checksum. Drop tests that repeat one upstream, or that run when nothing changed.",
            .trade_off = "One combined test fails as one, and a test of new rows does not see old ones.",
            .sql = fill(R"(SELECT COUNT_IF(<column> IS NULL) AS nulls,
       COUNT(<key>) - COUNT(DISTINCT <key>) AS duplicates,
       COUNT_IF(<column> NOT IN (<values>)) AS unexpected
FROM {};)",
                        {table.name}),
            .assumption =
                "Each batch of tests becomes one scan that costs as much as two; or, if it saves more, "
                "the repeats stop.",
            .claim = Claim{scans, saved, 0},
            .job = scans.back()->job,
        });
        if (repeats > 0) {
            finding.evidence.push_back(
                fill("{} tested a table that had not changed since that test last ran.",
                     {format::count(repeats, "run")}));
        }
    }
}

}  // namespace

Detector costly_tests() {
    return {"costly_tests", Effort::medium, {needs::text, needs::duration}, detect};
}

}  // namespace firn::advisor
