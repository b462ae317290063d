#include "advisor/report/analysis.hpp"

#include <algorithm>
#include <unordered_map>

namespace firn::advisor {
namespace {

class Tally {
public:
    void add(std::string_view name, const Run& run, double credits) {
        HotSpot& spot = spots_[name];
        ++spot.runs;
        spot.credits += credits;
        spot.rewritable_credits += run.job->facts.rules.empty() ? 0 : credits;
        spot.job = run.job;
    }

    std::vector<HotSpot> costliest_first() const {
        std::vector<HotSpot> spots;
        for (const auto& [name, spot] : spots_) {
            if (spot.credits > 0) {
                spots.emplace_back(spot).name = name;
            }
        }
        std::ranges::sort(spots, [](const HotSpot& a, const HotSpot& b) {
            return std::tie(b.credits, a.name) < std::tie(a.credits, b.name);
        });
        return spots;
    }

private:
    std::unordered_map<std::string_view, HotSpot> spots_;
};

void add_hot_spots(const Workload& workload, Analysis& analysis) {
    Tally teams;
    Tally origins;
    Tally shapes;
    Tally rules;
    for (const Run& run : workload.runs) {
        const double credits = workload.per_month(run.credits());
        teams.add(*run.team, run, credits);
        origins.add(*run.origin, run, credits);
        shapes.add(run.job->shape, run, credits);
        for (const std::string& rule : run.job->facts.rules) {
            rules.add(rule, run, credits);
        }
        analysis.credits += credits;
        analysis.idle_credits += workload.per_month(run.idle_credits);
        analysis.rewritable_credits += run.job->facts.rules.empty() ? 0 : credits;
    }
    analysis.teams = teams.costliest_first();
    analysis.origins = origins.costliest_first();
    analysis.shapes = shapes.costliest_first();
    analysis.rules = rules.costliest_first();
    for (const Warehouse& warehouse : workload.warehouses) {
        if (!warehouse.runs.empty()) {
            analysis.warehouses.push_back(&warehouse);
        }
    }
    std::ranges::stable_sort(analysis.warehouses, std::greater(),
                             [](auto* one) { return one->bill.credits; });
}

void add_days(const Workload& workload, Analysis& analysis) {
    const Millis first = workload.first_start / day;
    for (const Run& run : workload.runs) {
        while (first + std::ssize(analysis.days) <= run.start / day) {
            analysis.days.push_back({format::date((first + std::ssize(analysis.days)) * day)});
        }
        analysis.days.back().busy += run.busy_credits;
        analysis.days.back().idle += run.idle_credits;
    }
}

}  // namespace

std::string Analysis::coverage() const {
    return fill("{} from {} to {}", {format::count(workload->runs.size(), "statement"),
                                     format::date(workload->first_start), format::date(workload->last_end)});
}

Analysis analyze(const Workload& workload, double credit_price, BadRows bad_rows) {
    Analysis analysis{.workload = &workload, .credit_price = credit_price, .bad_rows = std::move(bad_rows)};
    add_hot_spots(workload, analysis);
    add_days(workload, analysis);
    add_findings(analysis);
    add_limits(analysis);
    return analysis;
}

}  // namespace firn::advisor
