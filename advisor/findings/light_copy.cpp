// A large table that is only another table with its columns renamed or cast.
#include <algorithm>
#include <set>

#include "advisor/findings/finding.hpp"

namespace firn::advisor {
namespace {

constexpr std::size_t least_builds = 2;

bool copies_a_table(const Job& job) {
    if (!job.facts.query || !job.facts.query->only_renames_or_casts || job.inputs.size() != 1) {
        return false;
    }
    // Storing a view's rows, or a temporary table's, is real work.
    const Table& source = *job.inputs.front().table;
    return !source.is_view && !source.is_temporary && !source.is_stream;
}

/// A view of a staging table would be empty most of the time.
bool is_emptied_after(const Table& source, const Runs& copies) {
    const Runs emptyings = where(source.writes, [](const Run& run) {
        const Verb verb = run.job->facts.verb;
        return verb == Verb::truncate || verb == Verb::delete_rows || verb == Verb::create_empty_table;
    });
    const Runs followed = where(copies, [&](const Run& copy) {
        const auto has_one_soon_after = [&](const Runs& runs) {
            const Run* last = last_before(runs, copy.end + 5 * minute);
            return last != nullptr && last->start > copy.start;
        };
        return has_one_soon_after(emptyings) || has_one_soon_after(source.drops);
    });
    return is_habit(followed, copies);
}

/// By anything but its rebuilds, and the emptying before them. A view would lose that.
bool is_changed_otherwise(const Table& table) {
    const std::set<const Run*> rebuilds(table.rebuilds.begin(), table.rebuilds.end());
    return std::ranges::any_of(table.writes, [&](const Run* run) {
        const Verb verb = run->job->facts.verb;
        return verb != Verb::truncate && verb != Verb::create_empty_table && verb != Verb::create_view &&
               !rebuilds.contains(run);
    });
}

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        if (table.rebuilds.empty() || table.is_temporary || !table.cluster_by.empty()) {
            continue;
        }
        const Job& job = *table.rebuilds.back()->job;
        const Runs copies = where(table.rebuilds, [](const Run& run) { return copies_a_table(*run.job); });
        if (!copies_a_table(job) || copies.size() < least_builds || !is_large(copies) ||
            is_changed_otherwise(table) || is_emptied_after(*job.inputs.front().table, copies)) {
            continue;
        }
        const std::string& source = job.inputs.front().table->name;
        const std::string view = with_suffix(table.name, "_VIEW");
        const bool names_it_in_full =
            to_upper(job.facts.masked_query).find(to_upper(source)) != std::string::npos;
        const std::string caution =
            names_it_in_full ? ""
                             : "-- A view looks in its own schema: give the source's database and schema.\n";
        findings.push_back({
            .subject = table.name,
            .summary = "A large copy that only renames or casts",
            .evidence = {fill("It copies {} with no join, filter or grouping.", {source}),
                         fill("{}; each writes {}.", {describe_runs(copies), describe_size(copies)})},
            .advice = "Make it a view. In dbt, set materialized='view'.",
            .trade_off =
                "Readers see the source as it is now, not as of the last build. They pay for the casts, "
                "and a filter on a cast column may prune less well. If the copy is a backup, use CLONE "
                "instead.",
            .sql =
                caution +
                fill("CREATE VIEW {} AS\n{};\n"
                     "-- Give the view the table's grants, and its masking and row access policies. Then:\n"
                     "ALTER TABLE {} RENAME TO {};\nALTER VIEW {} RENAME TO {};",
                     {view, job.facts.masked_query, table.name, with_suffix(table.name, "_RETIRED"), view,
                      table.name}),
            .assumption = "The builds stop, and a tenth of their cost moves to the readers.",
            .claim = Claim{copies, 0.9, 0.9, true},
            .job = &job,
        });
    }
}

}  // namespace

Detector light_copy() {
    return {"light_copy", Effort::low, {needs::text, needs::size}, detect};
}

}  // namespace firn::advisor
