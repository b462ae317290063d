#include "advisor/findings/row_by_row.hpp"

#include <algorithm>

namespace firn::advisor {

std::vector<Runs> row_by_row_refills(const Table& table) {
    constexpr std::size_t least_inserts = 10;
    constexpr Millis longest_pause = 5 * minute;
    std::vector<Runs> refills;
    const Run* previous = nullptr;  // Set while a refill goes on.
    for (const Run* run : table.writes) {
        const Verb verb = run->job->facts.verb;
        if (verb == Verb::truncate || verb == Verb::create_empty_table) {
            refills.emplace_back();
            previous = run;
        } else if (previous != nullptr && run->start - previous->end <= longest_pause &&
                   run->job->inputs.empty() && verb != Verb::load) {
            // Replication goes on applying changes while it refills.
            if (verb == Verb::insert_values) {
                refills.back().push_back(run);
            }
            previous = run;
        } else {
            previous = nullptr;
        }
    }
    std::erase_if(refills, [](const Runs& inserts) { return inserts.size() < least_inserts; });
    return refills;
}

Runs with_commits(const Workload& workload, const Runs& runs) {
    constexpr Millis soon = 5 * second;
    constexpr int most_looked_at = 50;
    Runs all = runs;
    for (const Run* run : runs) {
        auto next = std::ranges::upper_bound(workload.runs, run->start, {}, &Run::start);
        for (int i = 0; i < most_looked_at && next != workload.runs.end(); ++i, ++next) {
            if (next->session == run->session && next->user == run->user) {
                if (next->job->facts.verb == Verb::commit && next->start <= run->end + soon) {
                    all.push_back(&*next);
                }
                break;
            }
        }
    }
    return all;
}

}  // namespace firn::advisor
