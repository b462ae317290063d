#include "advisor/report/analysis.hpp"

#include <algorithm>
#include <map>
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

void add_limits(const Workload& workload, Analysis& analysis) {
    std::vector<std::string>& limits = analysis.limits;
    if (analysis.bad_rows.count > 0) {
        limits.push_back(
            fill("{} could not be read, and may hold a read or a cost that is missing here:\n{}",
                 {format::count(analysis.bad_rows.count, "row"), join(analysis.bad_rows.first_few, "\n")}));
    }
    if (workload.repeated_rows > 0) {
        limits.push_back(
            fill("Left out {} that repeated a QUERY_ID.", {format::count(workload.repeated_rows, "row")}));
    }
    std::map<std::string, std::vector<std::string>> kinds_by_column;
    for (const SkippedKind& skipped : analysis.skipped) {
        kinds_by_column[skipped.missing].emplace_back(skipped.kind);
    }
    for (const auto& [missing, kinds] : kinds_by_column) {
        limits.push_back(fill("Without {}, firn did not look for {}.", {missing, join(kinds)}));
    }
    constexpr std::pair<Column, std::string_view> consequences[] = {
        {Column::warehouse_size, "every warehouse is priced as X-Small"},
        {Column::warehouse_name, "all statements are taken to share one warehouse"},
        {Column::database_name, "table names are only as full as the statements spell them"},
        {Column::role_name, "spend is not divided by team"},
    };
    for (const auto& [column, consequence] : consequences) {
        if (!workload.has(column)) {
            limits.push_back(fill("Without {}, {}.", {column_names[index_of(column)], consequence}));
        }
    }
    if (const auto adaptive = std::ranges::count_if(workload.runs, &Run::is_adaptive); adaptive > 0) {
        limits.push_back(
            fill("{} ran on adaptive warehouses, which bill by the query. No cost or saving includes them.",
                 {format::count(adaptive, "statement")}));
    }
    const auto unparsed =
        std::ranges::count_if(workload.runs, [](auto& run) { return run.job->facts.is_unparsed; });
    if (unparsed > 0) {
        limits.push_back(
            fill("{} did not parse, perhaps for being cut short. Each counts as reading every column of "
                 "the tables that it names.",
                 {format::count(unparsed, "statement")}));
    }
    limits.push_back(
        fill("The history covers {}, scaled here to 30. A table may be read outside that window, through "
             "a share, or through a view that was created earlier.",
             {format::count(workload.days, "day")}));
    limits.emplace_back(
        "Credits are estimated from statement times at standard warehouse rates. They leave out storage, "
        "cloud "
        "services and serverless features: compare them with WAREHOUSE_METERING_HISTORY.");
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
    add_limits(workload, analysis);
    return analysis;
}

}  // namespace firn::advisor
