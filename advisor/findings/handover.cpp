#include "advisor/findings/handover.hpp"

#include <algorithm>
#include <map>

#include "advisor/workload/runs.hpp"

namespace firn::advisor {

std::optional<Handovers> handovers_to(const Job& job) {
    constexpr std::size_t least_runs = 3;
    constexpr double least_share = 0.6;
    constexpr double most_writes_per_run = 2.5;
    if (job.target == nullptr || job.target->is_view || job.runs.size() < least_runs) {
        return std::nullopt;
    }
    const auto runs = static_cast<double>(job.runs.size());
    std::vector<const Input*> inputs;
    for (const Input& input : job.inputs) {
        if (!input.table->is_view && input.table->write_cycles <= most_writes_per_run * runs) {
            inputs.push_back(&input);
        }
    }
    std::map<const Input*, std::vector<Handover>> by_input;
    for (const Run* run : job.runs) {
        Handover handover{.run = run};
        const Input* latest = nullptr;
        for (const Input* input : inputs) {
            const Run* write = last_before(input->table->writes, run->start);
            if (write != nullptr && (latest == nullptr || write->end > handover.upstream->end)) {
                std::swap(write, handover.upstream);
                latest = input;
            }
            handover.others_ready = std::max(handover.others_ready, write != nullptr ? write->end : 0);
        }
        by_input[latest].push_back(handover);
    }
    for (auto& [input, list] : by_input) {
        if (input != nullptr && list.size() >= least_runs && list.size() >= least_share * runs) {
            return Handovers{input, std::move(list)};
        }
    }
    return std::nullopt;
}

}  // namespace firn::advisor
