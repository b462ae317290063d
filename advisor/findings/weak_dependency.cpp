// A job that waits for a table which it reads only through a LEFT JOIN.
#include "advisor/findings/finding.hpp"
#include "advisor/findings/handover.hpp"

namespace firn::advisor {
namespace {

constexpr Millis longest_gap = 30 * minute;
constexpr double least_delay = 2 * minute;
constexpr double least_share_waiting = 0.6;
/// An input that was written longer ago than this belongs to another cycle.
constexpr Millis same_cycle = 6 * hour;

/// How much sooner the job could have started.
double delay_of(const Handover& handover) {
    const Run& upstream = *handover.upstream;
    const bool has_other_input = upstream.end - handover.others_ready < same_cycle;
    return static_cast<double>(upstream.end - (has_other_input ? handover.others_ready : upstream.start));
}

void detect(const Workload& workload, Findings& findings) {
    for (const Job& job : workload.jobs) {
        const auto handovers = handovers_to(job);
        if (!handovers || !handovers->input.is_only_left_joined || handovers->input.table->is_temporary) {
            continue;
        }
        // A table that is emptied and refilled has no previous build to join meanwhile.
        if (!with_verb(handovers->input.table->writes, Verb::truncate).empty()) {
            continue;
        }
        // dbt orders its own models, and has no way to wait for a loader.
        if (job.is_dbt && !handovers->list.back().upstream->job->is_dbt &&
            handovers->input.table->rebuilds.empty()) {
            continue;
        }
        std::vector<double> delays;
        std::vector<double> gaps;
        for (const Handover& handover : handovers->list) {
            if (handover.gap() >= 0 && handover.gap() <= longest_gap) {
                delays.push_back(delay_of(handover));
                gaps.push_back(static_cast<double>(handover.gap()));
            }
        }
        const bool adds_nothing = handovers->input.is_read_only_to_join;
        if (delays.size() < least_share_waiting * job.runs.size() ||
            (median(delays) < least_delay && !adds_nothing)) {
            continue;
        }
        const std::string& joined = handovers->input.table->name;
        findings.push_back({
            .subject = joined,
            .summary = "A job waits for it, but reads it only through a LEFT JOIN",
            .evidence = {fill("The job that builds {} reads it only through a LEFT JOIN{}.",
                              {job.target->name, adds_nothing ? ", and uses its columns only to join" : ""}),
                         fill("In {} of {}, the job started about {} after this table was written.",
                              {format::count(delays.size()), format::count(job.runs.size(), "run"),
                               format::duration(median(gaps))}),
                         fill("It could have started about {} sooner.", {format::duration(median(delays))})},
            .advice = "Drop the scheduling dependency, and let the job join the table's previous build.",
            .trade_off = "The joined columns are one cycle old, and NULL for keys that are new since then.",
            .sql =
                "-- For tasks, with the root suspended; elsewhere, remove the edge in the scheduler.\n"
                "ALTER TASK <the waiting task> ADD AFTER <an earlier task>;  -- If it would have none left.\n"
                "ALTER TASK <the waiting task> REMOVE AFTER <the task that builds this table>;\n"
                "ALTER TASK <the root> RESUME;",
            .assumption = "The gain is an earlier finish, not credits.",
            .job = &job,
        });
    }
}

}  // namespace

Detector weak_dependency() {
    return {"weak_dependency", Effort::low, {needs::text, needs::duration}, detect};
}

}  // namespace firn::advisor
