// A table that is written by many small statements.
#include <set>

#include "advisor/findings/finding.hpp"
#include "advisor/findings/row_by_row.hpp"

namespace firn::advisor {
namespace {

constexpr double most_rows = 100;
constexpr double most_bytes_scanned = gigabyte;
constexpr std::size_t least_statements = 100;
constexpr double least_per_cycle = 5;
constexpr double least_per_day = 200;
constexpr double least_per_day_if_unscheduled = 100;
constexpr Millis pause_between_cycles = minute;
constexpr Millis batch_interval = 15 * minute;

/// A write whose values are in its text. One that reads another table is a transformation.
bool is_small_write(const Run& run) {
    const Verb verb = run.job->facts.verb;
    const bool is_dml = verb == Verb::insert_values || verb == Verb::update || verb == Verb::delete_rows ||
                        verb == Verb::merge;
    return is_dml && run.job->inputs.empty() && !run.job->is_dbt && run.rows_changed <= most_rows &&
           (run.rows_changed > 0 || run.bytes_scanned <= most_bytes_scanned);
}

Runs small_writes(const Table& table) {
    std::set<const Run*> refilling;
    for (const Runs& refill : row_by_row_refills(table)) {
        refilling.insert(refill.begin(), refill.end());
    }
    return where(table.writes,
                 [&](const Run& run) { return is_small_write(run) && !refilling.contains(&run); });
}

std::size_t batches_needed(const Runs& writes) {
    std::set<Millis> intervals;
    for (const Run* run : writes) {
        intervals.insert(run->start / batch_interval);
    }
    return intervals.size();
}

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        const Runs writes = small_writes(table);
        if (writes.size() < least_statements) {
            continue;
        }
        const auto count = static_cast<double>(writes.size());
        const double per_cycle = count / bursts(writes, pause_between_cycles).size();
        const double per_day = count / days_with(writes);
        // One write on each tick of a slow schedule is already one a cycle.
        const double least = schedule_of(writes) ? least_per_day : least_per_day_if_unscheduled;
        if (per_cycle < least_per_cycle && per_day < least) {
            continue;
        }
        const Runs all = with_commits(workload, writes);
        const double saved = std::max(1 - 2 * static_cast<double>(batches_needed(writes)) / count, 0.0);
        const std::string batch = with_suffix(table.name, "_BATCH");
        findings.push_back({
            .subject = table.name,
            .summary = "Written by many small statements",
            .evidence = {fill("{} of up to {} rows each: {} a day, {} in a cycle.",
                              {format::count(count, "write"), format::count(most_rows),
                               format::count(per_day), format::count(per_cycle)}),
                         fill("They include {}, {}, {} and {}.",
                              {format::count(with_verb(writes, Verb::insert_values).size(), "insert"),
                               format::count(with_verb(writes, Verb::update).size(), "update"),
                               format::count(with_verb(writes, Verb::delete_rows).size(), "delete"),
                               format::count(all.size() - writes.size(), "explicit commit")})},
            .advice = "Collect each cycle's changes, and apply them with one MERGE and one commit.",
            .trade_off = "Changes show at the end of the cycle, and a failed batch is retried whole. Where "
                         "other writers change the same rows, as with a counter, merge the difference and "
                         "not the last state.",
            .sql = fill(R"(CREATE TEMPORARY TABLE IF NOT EXISTS {} LIKE {};
BEGIN;
INSERT OVERWRITE INTO {} VALUES <the last state of each changed row, one for each key>;
MERGE INTO {} t USING {} s ON t.<key> = s.<key>
WHEN MATCHED THEN UPDATE SET <column> = s.<column>
WHEN NOT MATCHED THEN INSERT (<columns>) VALUES (<s.columns>);
DELETE FROM {} WHERE <key> IN (<the keys that end the cycle deleted>);
COMMIT;)",
                        {batch, table.name, batch, table.name, batch, table.name}),
            .assumption =
                "The writes of each quarter of an hour become one batch, which costs as much as two of "
                "them. Idle time is not counted.",
            .claim = Claim{all, saved, 0},
            .job = writes.back()->job,
        });
    }
}

}  // namespace

Detector trickle_dml() {
    return {"trickle_dml", Effort::high, {needs::text}, detect};
}

}  // namespace firn::advisor
