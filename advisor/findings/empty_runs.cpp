// A scheduled MERGE that mostly changes nothing.
#include "advisor/findings/finding.hpp"
#include "advisor/text/ascii.hpp"

namespace firn::advisor {
namespace {

constexpr std::size_t least_runs = 6;
constexpr double least_empty_share = 0.6;

/// The streams only say when to run. As its source, one would give the MERGE deleted rows, and only changed
/// ones.
std::string gated_task(const Table& table, const Run& run, Millis period) {
    const std::string scratch = with_suffix(table.name, "_SEEN");
    std::string setup;
    std::string advance;
    std::vector<std::string> gates;
    for (const Input& input : run.job->inputs) {
        const Table& source = *input.table;
        const std::string stream = source.is_stream ? source.name : with_suffix(source.name, "_CHANGES");
        gates.push_back(fill("SYSTEM$STREAM_HAS_DATA({})", {sql_string(stream)}));
        if (!source.is_stream) {
            setup += fill("CREATE STREAM {} ON {} {};\n",
                          {stream, source.is_view ? "VIEW" : "TABLE", source.name});
            advance += fill("  INSERT INTO {} SELECT 1 FROM {} WHERE 0 = 1;  -- Advances the stream.\n",
                            {scratch, stream});
        }
    }
    std::string body = "<the MERGE as now>";
    if (!advance.empty()) {
        setup += fill("CREATE TABLE {} (n INT);\n", {scratch});
        // Snowflake's own clients split a bare block at its semicolons. A name can hold $$.
        const std::string block =
            fill("\nBEGIN\n  BEGIN TRANSACTION;\n{}  {};\n  COMMIT;\nEND;\n", {advance, body});
        const bool fits_in_dollars = block.find("$$") == std::string::npos;
        body = "EXECUTE IMMEDIATE " + (fits_in_dollars ? "$$" + block + "$$" : sql_string(block));
    }
    const std::string task = with_suffix(table.name, "_MERGE");
    return setup +
           fill("CREATE TASK {} WAREHOUSE = {} SCHEDULE = {}\n  WHEN {}\nAS {};\nALTER TASK {} RESUME;",
                {task, warehouse_of(run), task_schedule(period),
                 gates.empty() ? "SYSTEM$STREAM_HAS_DATA('<stream>')" : join(gates, " OR "), body, task});
}

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        const Runs merges = where(with_verb(table.writes, Verb::merge), [](const Run& run) {
            return !run.job->inputs.empty() || run.job->reads_own_target;
        });
        const Runs empty =
            where(merges, [](const Run& run) { return run.counts_all_changes && run.rows_changed == 0; });
        const auto period = schedule_of(burst_starts(merges, 10 * second));
        if (merges.size() < least_runs || share(empty, merges) < least_empty_share || !period ||
            table.task.waits_for_stream) {
            continue;
        }
        findings.push_back({
            .subject = table.name,
            .summary = "A scheduled MERGE that mostly changes nothing",
            .evidence = {fill("MERGE: {}.", {describe_runs(merges)}),
                         fill("{} of them changed no row.", {format::percent(share(empty, merges))})},
            .advice = "Run it in a task that starts only when a stream on a source has data. That check "
                      "wakes no warehouse.",
            .trade_off =
                "A MERGE that also depends on the time misses runs. A stream goes stale if it is not "
                "advanced within the source's retention, or if the source is replaced.",
            .sql = gated_task(table, *merges.back(), *period),
            .assumption = "The empty runs stop, with the idle time that only they cause.",
            .claim = Claim{empty, 1, 1, true},
            .job = merges.back()->job,
        });
    }
}

}  // namespace

Detector empty_runs() {
    return {"empty_runs",
            Effort::medium,
            {needs::text,
             needs::rows,
             {Column::rows_updated, Column::rows_produced},
             {Column::rows_deleted, Column::rows_produced}},
            detect};
}

}  // namespace firn::advisor
