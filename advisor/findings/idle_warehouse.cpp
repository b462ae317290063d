// A warehouse that short scheduled jobs keep awake.
#include <map>

#include "advisor/findings/finding.hpp"
#include "advisor/workload/cost.hpp"

namespace firn::advisor {
namespace {

constexpr double longest_short_job = 2 * minute;
constexpr std::size_t least_runs = 24;
constexpr double least_idle_share = 0.7;
constexpr double least_share_from_jobs = 0.6;
constexpr double least_hours_awake = 3;
constexpr double hours_of_hardly_sleeping = 12;

/// Statements are grouped by the table that they write, since a load's text may change from run to run.
std::pair<const Table*, const Job*> task_of(const Run& run) {
    return {run.job->target, run.job->target == nullptr ? run.job : nullptr};
}

Runs short_scheduled_runs(const Warehouse& warehouse, std::size_t& job_count) {
    std::map<std::pair<const Table*, const Job*>, Runs> jobs;
    for (const Run* run : warehouse.runs) {
        jobs[task_of(*run)].push_back(run);
    }
    std::erase_if(jobs, [](const auto& job) {
        return median(job.second, &Run::execution) > longest_short_job ||
               !schedule_of(burst_starts(job.second, 10 * second));
    });
    job_count = jobs.size();
    return where(warehouse.runs, [&](const Run& run) { return jobs.contains(task_of(run)); });
}

/// An assumed setting is too weak a ground, unless the jobs are so close that it never gets to sleep.
bool is_kept_awake(const Warehouse& warehouse, double hours_awake) {
    if (warehouse.auto_suspend != 0 && warehouse.auto_suspend <= minimum_billed) {
        return hours_awake >= hours_of_hardly_sleeping;
    }
    if (warehouse.basis != Warehouse::Basis::assumed) {
        return hours_awake >= least_hours_awake;
    }
    const Runs cycles = burst_starts(warehouse.runs, minute);
    const Runs awake = where(cycles, [](const Run& run) { return !run.woke_warehouse; });
    return hours_awake >= hours_of_hardly_sleeping ||
           (hours_awake >= least_hours_awake && share(awake, cycles) >= 0.8);
}

void detect(const Workload& workload, Findings& findings) {
    for (const Warehouse& warehouse : workload.warehouses) {
        // Under its latest setting, so that a warehouse which was put right is left alone.
        const Bill bill =
            warehouse.auto_suspend == 0 ? warehouse.bill : bill_with(warehouse, warehouse.auto_suspend);
        const double hours_awake = static_cast<double>(bill.awake) / hour / workload.days;
        if (bill.idle_credits <= least_idle_share * bill.credits || !is_kept_awake(warehouse, hours_awake)) {
            continue;
        }
        std::size_t job_count = 0;
        const Runs scheduled = short_scheduled_runs(warehouse, job_count);
        if (scheduled.size() < least_runs ||
            credits_of(scheduled) < least_share_from_jobs * warehouse.bill.credits) {
            continue;
        }
        const double saved = bill.credits - bill_with(warehouse, minimum_billed).credits;
        const bool is_shortest = warehouse.auto_suspend != 0 && warehouse.auto_suspend <= minimum_billed;
        const std::string serverless =
            "-- With no warehouse, a task is serverless and is billed only while it runs.\n"
            "ALTER TASK <task> SUSPEND;\nALTER TASK <task> UNSET WAREHOUSE;\nALTER TASK <task> RESUME;";
        findings.push_back({
            .subject = warehouse.name,
            .summary = "Short scheduled jobs keep it awake",
            .evidence = {fill("It is awake {} hours a day, and idle for {} of its bill.",
                              {format::amount(hours_awake),
                               format::percent(bill.idle_credits / bill.credits)}),
                         fill("{} of its cost comes from {}, which ran {} for typically {}.",
                              {format::percent(credits_of(scheduled) / warehouse.bill.credits),
                               format::count(job_count, "short scheduled job"),
                               format::count(scheduled.size(), "time"),
                               format::duration(median(scheduled, &Run::execution))}),
                         fill("Auto-suspend is {}.", {describe_auto_suspend(warehouse)})},
            .advice = is_shortest
                          ? "Make the jobs serverless tasks, or run them together and less often."
                          : "Shorten auto-suspend to 60 seconds, and consider serverless tasks for the jobs.",
            .trade_off =
                "A suspended warehouse loses its cache, and each resume is billed for at least a minute. "
                "Serverless tasks have their own rate.",
            .sql = is_shortest ? serverless
                               : fill("ALTER WAREHOUSE {} SET AUTO_SUSPEND = 60;\n{}",
                                      {warehouse_of(*scheduled.back()), serverless}),
            .assumption = is_shortest ? "As serverless tasks, the jobs shed half of their idle time's cost."
                                      : "The same statements, replayed with a 60-second auto-suspend.",
            .claim = is_shortest
                         ? Claim{scheduled, 0, 0.5}
                         : Claim{warehouse.runs, 0, std::min(saved / warehouse.bill.idle_credits, 1.0)},
        });
    }
}

}  // namespace

Detector idle_warehouse() {
    return {"idle_warehouse", Effort::low, {needs::duration, needs::text, {Column::warehouse_name}}, detect};
}

}  // namespace firn::advisor
