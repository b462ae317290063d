// A large table that is rebuilt whole, though it grows little from one build to the next.
#include <cmath>

#include "advisor/findings/finding.hpp"

namespace firn::advisor {
namespace {

constexpr std::size_t least_builds = 3;
constexpr double least_execution = minute;
constexpr double most_growth = 0.05;
constexpr double most_swing = 0.15;

std::vector<double> sizes_of(const Runs& builds) {
    const bool has_rows = rows_written(builds) > 1;
    std::vector<double> sizes;
    for (const Run* run : builds) {
        sizes.push_back(std::fmax(has_rows ? rows_written({run}) : run->bytes_written, 1));
    }
    return sizes;
}

/// The usual change in size for one build, as a share. Measured over several builds, it ignores noise.
double change_of(const std::vector<double>& sizes, std::size_t builds_apart) {
    std::vector<double> changes;
    for (std::size_t i = builds_apart; i < sizes.size(); ++i) {
        changes.push_back(std::abs(std::pow(sizes[i] / sizes[i - builds_apart], 1.0 / builds_apart) - 1));
    }
    return median(changes);
}

void detect(const Workload& workload, Findings& findings) {
    for (const Table& table : workload.tables) {
        const Runs& builds = table.rebuilds;
        if (builds.size() < least_builds || days_with(builds) < 2 || table.is_temporary ||
            !is_large(builds) || median(builds, &Run::execution) < least_execution) {
            continue;
        }
        const std::vector<double> sizes = sizes_of(builds);
        const double growth = change_of(sizes, sizes.size() / 2);
        if (growth > most_growth || change_of(sizes, 1) > most_swing) {
            continue;
        }
        const Job& job = *builds.back()->job;
        // A table of only the last day's rows keeps its size, and yet is all new.
        const auto& query = job.facts.query;
        const Millis looks_back = query ? query->looks_back : 0;
        if (looks_back > 0 && looks_back <= 2 * schedule_of(builds).value_or(day)) {
            continue;
        }
        const bool has_window = (query && query->filters_by_clock) || filter_moves(builds);
        const std::string clearing =
            has_window ? fill("\nDELETE FROM {} WHERE <the row no longer passes the filter>;", {table.name})
                       : "";
        findings.push_back({
            .subject = table.name,
            .summary = "Large, rebuilt whole, and grows little",
            .evidence = {fill("Rebuilt in {}.", {describe_runs(builds)}),
                         fill("Each writes {}, and that changes by about {} a build.",
                              {describe_size(builds), format::percent(growth)})},
            .advice = "Merge only the new and changed rows. In dbt, set materialized='incremental' and a "
                      "unique_key.",
            .trade_off =
                "It needs a key and a reliable change time. The export shows growth, not how many old rows "
                "change. Deletes, late rows and columns that depend on the date need care, so rebuild in "
                "full now and then.",
            .sql = fill(R"(MERGE INTO {} t USING (
  SELECT * FROM (<the present query>)
  WHERE <updated_at> > (SELECT DATEADD(day, -3, MAX(<updated_at>)) FROM {})
) s ON t.<key> = s.<key>
WHEN MATCHED THEN UPDATE SET <column> = s.<column>
WHEN NOT MATCHED THEN INSERT (<columns>) VALUES (<s.columns>);{})",
                        {table.name, table.name, clearing}),
            .assumption = "An incremental run costs 30% of a rebuild.",
            .claim = Claim{builds, 0.7, 0},
            .job = &job,
        });
        if (has_window && looks_back == 0) {
            Finding& finding = findings.back();
            finding.evidence.emplace_back(
                "Its filter moves. If each build holds only new rows, such as one day's, leave it as it is.");
            finding.assumption = "The export does not show how many rows one build shares with the next.";
            finding.claim.reset();
        }
    }
}

}  // namespace

Detector full_refresh() {
    return {"full_refresh", Effort::high, {needs::text, needs::size}, detect};
}

}  // namespace firn::advisor
