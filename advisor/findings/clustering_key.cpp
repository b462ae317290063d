// A large table that is filtered on the same column time after time, and yet is scanned almost whole.
#include <algorithm>
#include <map>

#include "advisor/findings/finding.hpp"
#include "advisor/text/ascii.hpp"

namespace firn::advisor {
namespace {

constexpr double least_partitions = 1000;
constexpr double least_scanned_share = 0.5;
constexpr std::size_t least_scans = 5;
constexpr double least_share_on_column = 0.6;
constexpr double most_rows_returned = 10e6;

using Sizes = std::map<const Table*, double>;

/// In partitions, from the statements that read nothing else.
Sizes measure_tables(const Workload& workload) {
    Sizes sizes;
    for (const Job& job : workload.jobs) {
        const double partitions = median(job.runs, &Run::partitions_total);
        if (job.inputs.size() == 1 && !job.reads_own_target && partitions > 0) {
            double& size = sizes[job.inputs.front().table];
            size = std::max(size, partitions);
        }
    }
    return sizes;
}

/// Partitions are counted for a whole statement. They go to the first table that may hold most of them.
const Input* main_input(const Job& job, const Sizes& sizes) {
    const double half = median(job.runs, &Run::partitions_total) / 2;
    const Input* unmeasured = nullptr;
    for (const Input& input : job.inputs) {
        const auto size = sizes.find(input.table);
        if (size != sizes.end() && size->second >= half) {
            return &input;
        }
        unmeasured = unmeasured == nullptr && size == sizes.end() ? &input : unmeasured;
    }
    return unmeasured;
}

bool is_snowflakes_own(const Table& table) {
    return table.name.starts_with("SNOWFLAKE.") || table.name.starts_with("SNOWFLAKE_SAMPLE_DATA.");
}

bool is_poorly_pruned(const Run& run) {
    return run.partitions_scanned >= least_scanned_share * run.partitions_total;
}

struct ColumnScans {
    Filter filter;
    Runs all;
    Runs poor;
};

struct TableScans {
    std::size_t poor = 0;
    std::map<std::string, ColumnScans> by_column;
};

/// The export does not show how many values a column has, but these names give away a handful.
bool seems_a_flag(const Filter& filter) {
    const std::string& name = filter.column;
    return !filter.is_range &&
           (name.starts_with("IS_") || name.starts_with("HAS_") || name.ends_with("_FLAG") ||
            name.ends_with("STATUS") || name.ends_with("DELETED") || name == "ACTIVE");
}

void add_scans(const Job& job, const Input& input, TableScans& scans) {
    // A filter that keeps millions of rows was never going to prune much.
    const Runs all = where(job.runs, [](const Run& run) {
        return run.partitions_total >= least_partitions && rows_written({&run}) < most_rows_returned;
    });
    const Runs poor = where(all, is_poorly_pruned);
    std::map<std::string, Filter> filters;
    for (const Filter& filter : input.read->filters) {
        if (!seems_a_flag(filter)) {
            filters.emplace(filter.column, filter);
        }
    }
    scans.poor += filters.empty() ? 0 : poor.size();
    for (const auto& [name, filter] : filters) {
        ColumnScans& column = scans.by_column[name];
        column.filter = filter;
        column.all.insert(column.all.end(), all.begin(), all.end());
        column.poor.insert(column.poor.end(), poor.begin(), poor.end());
    }
}

/// A timestamp has far too many values for a key, and its date has about the right number.
std::string key_for(const Filter& filter) {
    const std::string& name = filter.column;
    const bool seems_a_time = name.ends_with("_AT") || name.ends_with("_TS") || name == "TS" ||
                              name.ends_with("TIME") || name.ends_with("TIMESTAMP");
    return filter.by_date || seems_a_time ? fill("TO_DATE({})", {name}) : name;
}

Finding describe(const Table& table, const ColumnScans& column) {
    const Runs& poor = column.poor;
    const std::string key = key_for(column.filter);
    const bool guesses_its_type = !column.filter.by_date && key != column.filter.column;
    std::string caution = guesses_its_type ? "-- If the column is no timestamp, leave out TO_DATE.\n" : "";
    std::string present_key;
    if (!table.cluster_by.empty()) {
        present_key = "<the present key>, ";
        caution +=
            fill("-- Keep {} first in the key: other reads may depend on it.\n", {table.cluster_by.front()});
    }
    return {
        .subject = table.name,
        .summary = "Large, filtered on one column, and poorly pruned",
        .evidence = {fill("{} filtered on {} and still read {} of about {}.",
                          {format::count(poor.size(), "run"), column.filter.column,
                           format::percent(total(poor, &Run::partitions_scanned) /
                                           total(poor, &Run::partitions_total)),
                           format::count(median(poor, &Run::partitions_total), "partition")}),
                     fill("The history shows {} to it.", {format::count(table.writes.size(), "write")})},
        .advice = fill(
            "Cluster it on {}. A good key has hundreds of values or more, but no more than the table has "
            "partitions: coarsen one with more, as TRUNC(id, -4) does.{}",
            {key, table.rebuilds.empty() ? ""
                                         : " It is rebuilt whole, so an ORDER BY in the build does "
                                           "the same with no upkeep."}),
        .trade_off =
            "Automatic clustering is billed apart: once to sort the table, and then as it changes. The "
            "saving is before both. Snowflake's estimate may cover only the first sort.",
        .sql = caution + fill(R"(SELECT APPROX_COUNT_DISTINCT({}) FROM {};
SELECT SYSTEM$ESTIMATE_AUTOMATIC_CLUSTERING_COSTS({}, {});
-- Read those first: this starts the billing.
ALTER TABLE {} CLUSTER BY ({}<{}, or a coarser key>);)",
                              {key, table.name, sql_string(table.name), sql_string("(" + key + ")"),
                               table.name, present_key, key}),
        .assumption = "Those runs become half as long. Upkeep is not included.",
        .claim = Claim{poor, 0.5, 0},
        .job = poor.back()->job,
    };
}

void detect(const Workload& workload, Findings& findings) {
    const Sizes sizes = measure_tables(workload);
    std::map<const Table*, TableScans> tables;
    for (const Job& job : workload.jobs) {
        const Input* input = main_input(job, sizes);
        if (input != nullptr && !job.facts.is_dbt_test && !input->table->is_view &&
            !is_snowflakes_own(*input->table)) {
            add_scans(job, *input, tables[input->table]);
        }
    }
    for (const auto& [table, scans] : tables) {
        const ColumnScans* best = nullptr;
        for (const auto& [name, column] : scans.by_column) {
            const bool is_better = best == nullptr || std::pair(column.poor.size(), column.filter.is_range) >
                                                          std::pair(best->poor.size(), best->filter.is_range);
            best = is_better ? &column : best;
        }
        if (best != nullptr && best->poor.size() >= least_scans && share(best->poor, best->all) >= 0.5 &&
            best->poor.size() >= least_share_on_column * scans.poor &&
            std::ranges::count(table->cluster_by, best->filter.column) == 0) {
            findings.push_back(describe(*table, *best));
        }
    }
}

}  // namespace

Detector clustering_key() {
    return {"clustering_key",
            Effort::medium,
            {needs::text, {Column::partitions_scanned}, {Column::partitions_total}},
            detect};
}

}  // namespace firn::advisor
