// A finding, and what the file for each kind needs. docs/analyze.md lists every threshold.
#pragma once

#include "advisor/text/format.hpp"
#include "advisor/workload/runs.hpp"
#include "advisor/workload/tables.hpp"

namespace firn::advisor {

constexpr double megabyte = 1e6;
constexpr double gigabyte = 1e9;

/// The value is how much a saving is discounted in the ranking.
enum class Effort { low = 1, medium = 3, high = 6 };

/// The part of some runs' cost that a change would save. Stating it by run lets overlaps be counted once.
struct Claim {
    Runs runs;
    double busy_share = 0;
    double idle_share = 0;
    /// The runs stop. `idle_share` is then of the idle time that no other run would cause.
    bool stops_runs = false;
};

struct Finding {
    std::string subject;
    std::string summary;
    std::vector<std::string> evidence;
    std::string advice;
    std::string trade_off;
    std::string sql;
    std::string assumption;  ///< Behind the saving; or why there is no estimate.
    std::optional<Claim> claim;
    const Job* job = nullptr;  ///< The statement most concerned, if there is one.
};

using Findings = std::vector<Finding>;

struct Detector {
    std::string_view kind;
    Effort effort = Effort::medium;
    /// The export must have one column from each group.
    std::vector<std::vector<Column>> needs;
    void (*detect)(const Workload&, Findings&) = nullptr;
};

namespace needs {
inline const std::vector<Column> text = {Column::query_text};
inline const std::vector<Column> duration = {Column::execution_time, Column::total_elapsed_time,
                                             Column::end_time};
inline const std::vector<Column> rows = {Column::rows_inserted, Column::rows_produced};
inline const std::vector<Column> size = {Column::rows_inserted, Column::rows_produced, Column::bytes_written};
inline const std::vector<Column> spill = {Column::bytes_spilled_to_local_storage,
                                          Column::bytes_spilled_to_remote_storage};
}  // namespace needs

/// The table that it builds, or else its shape.
std::string subject_of(const Job& job);

/// Such as "14 runs, typically 12 min each, every 24.0 h".
std::string describe_runs(const Runs& runs);
/// Such as "120,000,000 rows and 40 GB", as far as the export says.
std::string describe_size(const Runs& writes);
std::string describe_spill(const Runs& runs);
/// Ten million rows or a gigabyte, each time.
bool is_large(const Runs& writes);

/// The warehouse's name for SQL, or a placeholder.
std::string warehouse_of(const Run& run);
/// A name in the same schema: DB.S.T and "_TASK" give DB.S.T_TASK.
std::string with_suffix(const std::string& name, std::string_view suffix);
/// Such as '15 MINUTE', for a task's SCHEDULE.
std::string task_schedule(Millis period);

}  // namespace firn::advisor
