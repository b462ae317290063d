// A job that is timed by the clock to start after the job whose table it reads.
#include <algorithm>
#include <cstdlib>

#include "advisor/findings/finding.hpp"
#include "advisor/findings/handover.hpp"
#include "advisor/workload/cost.hpp"

namespace firn::advisor {
namespace {

constexpr Millis shortest_period = 10 * minute;
constexpr double least_gap = 2 * minute;
constexpr double longest_gap = 3 * hour;
constexpr Millis jitter = 90 * second;
constexpr double least_punctual_share = 0.75;

/// Whether the runs start at the same minutes past the hour, which also holds when the clocks change.
bool keeps_to_clock(const Runs& runs, Millis period) {
    const Millis cycle = period > 50 * minute ? hour : (period + 150 * second) / (5 * minute) * 5 * minute;
    double punctual = 0;
    for (std::size_t i = 1; i < runs.size(); ++i) {
        const Millis drift = (runs[i]->start - runs[i - 1]->start + cycle / 2) % cycle - cycle / 2;
        punctual += std::abs(drift) <= jitter ? 1 : 0;
    }
    return punctual >= least_punctual_share * static_cast<double>(runs.size() - 1);
}

/// Whether the first job's end moves from run to run, and the second job's start does not move with it.
bool ignores_upstream_end(const std::vector<Handover>& handovers) {
    constexpr double least_movement = 20 * second;
    std::vector<double> gap_changes;
    std::vector<double> start_changes;
    for (std::size_t i = 1; i < handovers.size(); ++i) {
        const Millis interval = handovers[i].run->start - handovers[i - 1].run->start;
        gap_changes.push_back(std::abs(handovers[i].gap() - handovers[i - 1].gap()));
        start_changes.push_back(std::abs((interval + 150 * second) % (5 * minute) - 150 * second));
    }
    return median(gap_changes) >= std::max(least_movement, 4 * median(start_changes));
}

/// Whether one client kept working from the first job to the second, as an orchestrator or dbt does.
bool is_one_sequence(const Workload& workload, const Handover& handover) {
    const Run& upstream = *handover.upstream;
    Millis busy_until = upstream.end;
    auto other = std::ranges::lower_bound(workload.runs, upstream.start - hour, {}, &Run::start);
    for (; other->start < handover.run->start && other->start <= busy_until + minute; ++other) {
        if (other->user == handover.run->user && other->warehouse == handover.run->warehouse &&
            other->job->is_dbt == handover.run->job->is_dbt) {
            busy_until = std::max(busy_until, other->end);
        }
    }
    return upstream.user == handover.run->user && busy_until + minute >= handover.run->start;
}

Finding describe(const Job& job, const Handovers& handovers, double gap) {
    const std::string& first = handovers.input.table->name;
    const auto overlaps = std::ranges::count_if(handovers.list, [](auto& one) { return one.gap() < 0; });
    Finding finding{
        .subject = job.target->name,
        .summary = "Timed by the clock to follow another job",
        .evidence = {fill("It reads {}, and both jobs start at fixed times: {}.",
                          {first, describe_runs(job.runs)}),
                     fill("It typically starts {} after the first job ends.", {format::duration(gap)})},
        .advice =
            "Start it when the first job finishes: as a task with AFTER, or by a dependency in your "
            "scheduler.",
        .trade_off =
            "Tasks in one graph share an owner and a schema, and this job no longer runs if the first fails.",
        .sql = fill(R"(ALTER TASK <the root> SUSPEND;
CREATE TASK <a name in the schema of the root> WAREHOUSE = {}
  AFTER <the task that writes {}>
AS <the statement that writes {}>;
ALTER TASK <that name> RESUME;
ALTER TASK <the root> RESUME;)",
                    {warehouse_of(*job.runs.back()), first, job.target->name}),
        .assumption = "On different warehouses, the gain is fresher and safer data, not credits.",
        .job = &job,
    };
    if (overlaps > 0) {
        finding.evidence.push_back(
            fill("In {} it started before the first job had finished, and read old data.",
                 {format::count(overlaps, "run")}));
    }
    Runs idling;
    Runs moved;
    for (const Handover& handover : handovers.list) {
        if (handover.upstream->warehouse == handover.run->warehouse && handover.gap() > 0) {
            idling.push_back(handover.upstream);
            moved.push_back(handover.run);
        }
    }
    if (!idling.empty()) {
        // What is gained is the wait after the second job, which then no longer runs at its old time.
        StoppedRuns stopped;
        stopped.add(moved);
        const double idle = total(idling, &Run::idle_credits);
        finding.assumption =
            "The warehouse no longer idles between the two jobs, unless others keep it awake.";
        finding.claim =
            Claim{idling, 0, idle > 0 ? std::min(stopped.idle_credits_saved(moved) / idle, 1.0) : 0};
    }
    return finding;
}

void detect(const Workload& workload, Findings& findings) {
    for (const Job& job : workload.jobs) {
        const Millis period = job.target != nullptr ? schedule_of(job.runs).value_or(0) : 0;
        if (period < shortest_period || job.target->task.follows_task || !keeps_to_clock(job.runs, period)) {
            continue;
        }
        const auto handovers = handovers_to(job);
        if (!handovers) {
            continue;
        }
        Runs upstream;
        std::vector<double> gaps;
        std::size_t sequences = 0;
        for (const Handover& handover : handovers->list) {
            upstream.push_back(handover.upstream);
            gaps.push_back(static_cast<double>(handover.gap()));
            sequences += handover.gap() <= longest_gap && is_one_sequence(workload, handover) ? 1 : 0;
        }
        const double gap = median(gaps);
        // dbt has no way to wait for a loader, so its start time is not a choice between tasks.
        const bool crosses_into_dbt = job.is_dbt && !upstream.back()->job->is_dbt;
        const bool waits = gap >= least_gap && sequences * 2 < gaps.size();
        if ((waits || ignores_upstream_end(handovers->list)) && gap >= 0 &&
            gap <= std::min(longest_gap, 0.75 * period) && !crosses_into_dbt && schedule_of(upstream)) {
            findings.push_back(describe(job, *handovers, gap));
        }
    }
}

}  // namespace

Detector clock_chained() {
    return {"clock_chained", Effort::low, {needs::text, needs::duration}, detect};
}

}  // namespace firn::advisor
