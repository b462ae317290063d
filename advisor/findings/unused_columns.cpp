// A table that is written wide, or by `*`, and whose readers use few of its columns.
#include <algorithm>

#include "advisor/findings/column_use.hpp"
#include "advisor/findings/finding.hpp"

namespace firn::advisor {
namespace {

constexpr std::size_t least_builds = 2;
constexpr std::size_t least_reads = 3;
constexpr std::size_t least_width = 15;
constexpr double most_used_share = 0.4;
constexpr std::size_t most_used_of_unknown_width = 8;
constexpr double least_execution = 10 * second;
constexpr double least_execution_for_unknown_width = minute;

struct Layout {
    std::size_t width = 0;        ///< 0 if a star hides it.
    std::set<std::string> names;  ///< Empty unless all are known.
};

bool fills_from_query(const Run& run) {
    const Job& job = *run.job;
    const bool is_write = job.facts.verb == Verb::create_table_as || job.facts.verb == Verb::insert_select;
    const bool reads_staged_view = job.logic != &job.facts && job.facts.verb == Verb::merge;
    return (is_write || reads_staged_view) && job.logic->query.has_value();
}

/// Follows `SELECT *` up through the tables that the history also builds.
Layout layout_of(const Table& table, int depth = 0) {
    constexpr int deepest = 8;
    const Runs builds = where(table.writes, fills_from_query);
    const Job* job = builds.empty() ? nullptr : builds.back()->job;
    const std::vector<std::string>& listed = job != nullptr && !job->facts.target_columns.empty()
                                                 ? job->facts.target_columns
                                                 : table.declared_columns;
    if (!listed.empty() || job == nullptr) {
        return {listed.size(), {listed.begin(), listed.end()}};
    }
    const QueryFacts& query = *job->logic->query;
    if (query.has_unlisted_outputs) {
        const bool has_one_source = job->inputs.size() == 1 && depth < deepest;
        const std::size_t inherited = has_one_source ? layout_of(*job->inputs[0].table, depth + 1).width : 0;
        return {.width = inherited == 0 ? 0 : inherited + query.outputs.size()};
    }
    Layout layout{.width = query.outputs.size()};
    // An INSERT matches columns by position, so its own names say nothing.
    if (job->logic->verb != Verb::insert_select) {
        for (const Output& output : query.outputs) {
            layout.names.insert(output.name);
        }
    }
    return layout;
}

bool uses_few(const Workload& workload, const Runs& builds, const Layout& layout, std::size_t used) {
    const double execution = median(builds, &Run::execution);
    if (layout.width == 0) {
        const bool knows_size = workload.has(Column::bytes_written) || workload.has(Column::rows_produced);
        return used <= most_used_of_unknown_width &&
               (knows_size ? is_large(builds) : execution >= least_execution_for_unknown_width);
    }
    return layout.width >= least_width && used <= most_used_share * layout.width &&
           (execution >= least_execution || is_large(builds));
}

/// Around the present query, since taking columns out of a DISTINCT or a GROUP BY ALL would change its rows.
std::string narrower_build(const Job& job, const std::string& keep, const Layout& layout) {
    std::string sql;
    if (layout.names.empty()) {
        sql += "-- Leave out any name that belongs to a table which its readers join.\n";
    }
    if (job.facts.verb == Verb::insert_select) {
        sql += "-- An INSERT matches by position, so list the same columns after the table's name.\n";
    }
    return sql + fill(
                     "SELECT {},\n  <its keys, and what its tests, updates, deletes and incremental filter "
                     "read>\nFROM (<the present query>)",
                     {keep});
}

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        const Runs builds = where(table.writes, fills_from_query);
        if (builds.size() < least_builds || table.is_view || table.may_have_other_readers) {
            continue;
        }
        const Layout layout = layout_of(table);
        const ColumnUse use = column_use(table, layout.names);
        if (!use.whole_runs.empty() || use.narrow_runs.size() < least_reads || use.columns.empty() ||
            !uses_few(workload, builds, layout, use.columns.size())) {
            continue;
        }
        const std::string keep = join(std::vector(use.columns.begin(), use.columns.end()));
        const double unused =
            layout.width == 0 ? 0.5 : 1 - static_cast<double>(use.columns.size()) / layout.width;
        findings.push_back({
            .subject = table.name,
            .summary = "Written wide, and read narrow",
            .evidence = {fill("It is written {} in {}.",
                              {layout.width == 0 ? "by *" : "with " + format::count(layout.width, "column"),
                               describe_runs(builds)}),
                         fill("Its {} use only {}: {}.",
                              {format::count(use.narrow_runs.size(), "read"),
                               format::count(use.columns.size(), "column"), keep})},
            .advice = "Write only those columns, and any that its keys, its tests and its own writes need.",
            .trade_off =
                "A reader outside the export's window, or a view created before it, may need another "
                "column. ACCESS_HISTORY lists the columns read over a longer time.",
            .sql = narrower_build(*builds.back()->job, keep, layout),
            .assumption = fill("Half of a build's cost is in proportion to its columns, and {} of them go.",
                               {format::percent(unused)}),
            .claim = Claim{builds, unused / 2, 0},
            .job = builds.back()->job,
        });
    }
}

}  // namespace

Detector unused_columns() {
    return {"unused_columns", Effort::medium, {needs::text}, detect};
}

}  // namespace firn::advisor
