// A table that is loaded so often that its warehouse never sleeps.
#include <algorithm>

#include "advisor/findings/finding.hpp"
#include "advisor/workload/cost.hpp"

namespace firn::advisor {
namespace {

constexpr Millis longest_interval = 16 * minute;
constexpr std::size_t least_loads = 50;
constexpr double least_awake_share = 0.8;
constexpr double least_share_of_bill = 0.5;
constexpr double least_rows_in_a_batch = 100;
constexpr Millis advised_interval = 20 * minute;

bool is_load(const Run& run) {
    const Verb verb = run.job->facts.verb;
    const bool is_batch = verb == Verb::insert_values && run.rows_changed > least_rows_in_a_batch;
    const bool moves_rows = (verb == Verb::merge || verb == Verb::insert_select) &&
                            (!run.job->inputs.empty() || run.job->reads_own_target);
    return verb == Verb::load || is_batch || moves_rows;
}

/// If people's queries keep it awake anyway, loading less often saves nothing.
bool mostly_writes(const Warehouse& warehouse) {
    const Runs writes = where(warehouse.runs, [](const Run& run) { return run.job->target != nullptr; });
    return credits_of(writes) >= least_share_of_bill * warehouse.bill.credits;
}

/// The credits for the same work in batches `interval` apart, with a 60-second auto-suspend.
double credits_at(const Runs& loads, Millis interval) {
    const double rate = loads.back()->credits_per_hour / static_cast<double>(hour);
    double hours_of_loading = 0;
    for (const Runs& stretch : bursts(loads, interval)) {
        hours_of_loading +=
            static_cast<double>(stretch.back()->end - stretch.front()->start + interval) / hour;
    }
    const double batches = hours_of_loading * hour / static_cast<double>(interval);
    const double credits = total(loads, &Run::busy_credits) + batches * minimum_billed * rate;
    return std::min(credits, credits_of(loads));
}

Finding describe(const Workload& workload, const Table& table, const Runs& loads, Millis interval) {
    const Warehouse& warehouse = *loads.back()->warehouse;
    const double idle = total(loads, &Run::idle_credits);
    const double saved = credits_of(loads) - credits_at(loads, advised_interval);
    Finding finding{
        .subject = table.name,
        .summary = "Loaded so often that the warehouse never sleeps",
        .evidence = {fill("{}, one every {}, typically {} each.",
                          {format::count(loads.size(), "load"), format::duration(interval),
                           format::duration(median(loads, &Run::execution))}),
                     fill("Auto-suspend on {} is {}. The loads cost {} credits a month.",
                          {warehouse.name, describe_auto_suspend(warehouse),
                           format::amount(workload.per_month(credits_of(loads)))})},
        .advice = "Load as seldom as the data's readers allow, and let the warehouse suspend in between.",
        .trade_off = "The data is older by up to the new interval.",
        .sql = fill(
            "ALTER WAREHOUSE {} SET AUTO_SUSPEND = 60;\n-- And in the loader's schedule; for a task:\n"
            "ALTER TASK <task> SUSPEND;\nALTER TASK <task> SET SCHEDULE = {};\nALTER TASK <task> RESUME;",
            {warehouse_of(*loads.back()), task_schedule(advised_interval)}),
        .assumption =
            "Every 20 minutes, with the same total work and a 60-second auto-suspend. Other jobs on the "
            "warehouse must move to the same times.",
        .claim = Claim{loads, 0, idle > 0 ? saved / idle : 0},
        .job = loads.back()->job,
    };
    for (const Millis minutes : {10, 20, 30}) {
        finding.evidence.push_back(fill(
            "Every {} minutes, suspending between: {} credits a month, for {} minutes' mean delay.",
            {std::to_string(minutes), format::amount(workload.per_month(credits_at(loads, minutes * minute))),
             std::to_string(minutes / 2)}));
    }
    return finding;
}

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        const Runs loads = where(table.writes, [](const Run& run) { return run.warehouse && is_load(run); });
        const Runs cycles = burst_starts(loads, 5 * second);
        if (cycles.size() < least_loads) {
            continue;
        }
        std::vector<double> intervals;
        for (std::size_t i = 1; i < cycles.size(); ++i) {
            intervals.push_back(static_cast<double>(cycles[i]->start - cycles[i - 1]->start));
        }
        const auto interval = static_cast<Millis>(median(intervals));
        const Runs awake = where(cycles, [](const Run& run) { return !run.woke_warehouse; });
        const Runs fruitful = where(loads, [](const Run& run) { return run.rows_changed > 0; });
        // Loads that mostly bring nothing have findings of their own.
        const bool is_polling =
            (workload.has(Column::rows_inserted) || workload.has(Column::rows_produced)) &&
            share(fruitful, loads) <= 0.4;
        const Warehouse& warehouse = *loads.back()->warehouse;
        const bool would_sleep =
            warehouse.auto_suspend != 0 && interval > warehouse.auto_suspend + median(loads, &Run::execution);
        if (interval <= longest_interval && share(awake, cycles) >= least_awake_share && !is_polling &&
            !would_sleep && mostly_writes(warehouse)) {
            findings.push_back(describe(workload, table, loads, interval));
        }
    }
}

}  // namespace

Detector frequent_load() {
    return {"frequent_load", Effort::low, {needs::text, needs::duration, {Column::warehouse_name}}, detect};
}

}  // namespace firn::advisor
