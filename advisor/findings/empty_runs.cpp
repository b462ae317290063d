// A scheduled MERGE that mostly changes nothing.
#include "advisor/findings/finding.hpp"

namespace firn::advisor {
namespace {

constexpr std::size_t least_runs = 6;
constexpr double least_empty_share = 0.6;

std::string gated_task(const Table& table, const Run& run, Millis period) {
    const std::vector<Input>& inputs = run.job->inputs;
    const bool has_stream = !inputs.empty() && inputs.front().table->is_stream;
    const std::string source = inputs.empty() ? "<source>" : inputs.front().table->name;
    const std::string stream = has_stream ? source : with_suffix(source, "_CHANGES");
    const std::string task = with_suffix(table.name, "_MERGE");
    return (has_stream ? "" : fill("CREATE STREAM {} ON TABLE {};\n", {stream, source})) +
           fill(
               "CREATE TASK {} WAREHOUSE = {} SCHEDULE = {}\n  WHEN SYSTEM$STREAM_HAS_DATA({})\n"
               "AS MERGE INTO {} USING {} <the rest as now>;\nALTER TASK {} RESUME;",
               {task, warehouse_of(run), task_schedule(period), sql_string(stream), table.name, stream,
                task});
}

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        const Runs merges = where(with_verb(table.writes, Verb::merge), [](const Run& run) {
            return !run.job->inputs.empty() || run.job->reads_own_target;
        });
        const Runs empty = where(merges, [](const Run& run) { return run.rows_changed == 0; });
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
            .advice =
                "Merge from a stream on the source, in a task that runs only when the stream has data. That "
                "check wakes no warehouse.",
            .trade_off =
                "The MERGE must read the stream to advance it. A stream goes stale if it is not read "
                "within the source's retention, or if the source is replaced.",
            .sql = gated_task(table, *merges.back(), *period),
            .assumption = "The empty runs stop, with their idle time.",
            .claim = Claim{empty, 1, 1},
            .job = merges.back()->job,
        });
    }
}

}  // namespace

Detector empty_runs() {
    return {"empty_runs",
            Effort::medium,
            {needs::text, needs::rows, {Column::rows_updated, Column::rows_produced}},
            detect};
}

}  // namespace firn::advisor
