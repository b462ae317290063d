#include "advisor/findings/handover.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "advisor/workload/runs.hpp"

namespace firn::advisor {

namespace {

/// A table that is reached in several ways is optional only if each of them is.
std::vector<Dependency> dependencies_of(const Job& job) {
    std::vector<Dependency> pending;
    for (const auto& [table, read] : job.inputs) {
        pending.push_back({table, read->is_only_left_joined, read->is_read_only_to_join});
    }
    std::map<std::string_view, Dependency> tables;
    std::set<std::pair<const Table*, bool>> opened;
    while (!pending.empty()) {
        const Dependency next = pending.back();
        pending.pop_back();
        if (!next.table->is_view) {
            Dependency& known = tables.try_emplace(next.table->name, next).first->second;
            known.is_only_left_joined &= next.is_only_left_joined;
            known.is_read_only_to_join &= next.is_read_only_to_join;
        } else if (opened.emplace(next.table, next.is_only_left_joined).second) {
            const Job& view = *with_verb(next.table->writes, Verb::create_view).back()->job;
            for (const auto& [table, read] : view.inputs) {
                pending.push_back({table, next.is_only_left_joined || read->is_only_left_joined});
            }
        }
    }
    std::vector<Dependency> found;
    for (const auto& [name, dependency] : tables) {
        if (dependency.table != job.target) {
            found.push_back(dependency);
        }
    }
    return found;
}

}  // namespace

std::optional<Handovers> handovers_to(const Job& job) {
    constexpr std::size_t least_runs = 3;
    constexpr double least_share = 0.6;
    constexpr double most_writes_per_run = 2.5;
    if (job.target == nullptr || job.target->is_view || job.runs.size() < least_runs) {
        return std::nullopt;
    }
    const auto runs = static_cast<double>(job.runs.size());
    std::vector<Dependency> inputs = dependencies_of(job);
    std::erase_if(inputs, [&](const Dependency& input) {
        return input.table->write_cycles > most_writes_per_run * runs;
    });
    std::map<const Dependency*, std::vector<Handover>> by_input;
    for (const Run* run : job.runs) {
        Handover handover{.run = run};
        const Dependency* latest = nullptr;
        for (const Dependency& input : inputs) {
            const Run* write = last_before(input.table->writes, run->start);
            if (write != nullptr && (latest == nullptr || write->end > handover.upstream->end)) {
                std::swap(write, handover.upstream);
                latest = &input;
            }
            handover.others_ready = std::max(handover.others_ready, write != nullptr ? write->end : 0);
        }
        by_input[latest].push_back(handover);
    }
    for (auto& [input, list] : by_input) {
        if (input != nullptr && list.size() >= least_runs && list.size() >= least_share * runs) {
            return Handovers{*input, std::move(list)};
        }
    }
    return std::nullopt;
}

}  // namespace firn::advisor
