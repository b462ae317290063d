// A history, tied together: which job each run belongs to, which tables each job reads and writes, and what
// each run cost. Every list of runs is in order of time.
#pragma once

#include <deque>

#include "advisor/facts/facts.hpp"

namespace firn::advisor {

struct Job;
struct Table;
struct Warehouse;

struct Run : Figures {
    const Job* job = nullptr;
    const Warehouse* warehouse = nullptr;  ///< Null if none was billed.
    const std::string* team = nullptr;
    const std::string* origin = nullptr;  ///< The tool, with its dashboard or model.
    std::uint64_t user = 0;               ///< A hash: names of people are not kept.
    std::uint64_t session = 0;            ///< A hash, or 0.
    std::uint64_t filter_values = 0;      ///< See Statement::filter_values.

    double busy_credits = 0;  ///< Its share of the warehouse while it ran.
    double idle_credits = 0;  ///< The wait that followed, if it was the last to finish.
    bool woke_warehouse = false;
    const Run* ended_before = nullptr;  ///< The last to finish before it on its cluster.
    Millis keeps_awake_until = 0;       ///< Even if nothing else runs.

    double credits() const { return busy_credits + idle_credits; }
};

using Runs = std::vector<const Run*>;

struct Input {
    const Table* table = nullptr;
    const Read* read = nullptr;
};

/// The statements of one shape in one database and schema.
struct Job {
    std::string shape;
    Facts facts;
    /// Those of the view in which dbt staged its query, or else its own.
    const Facts* logic = nullptr;
    Runs runs;  ///< Those that succeeded.
    std::string slowest_query_id;
    double slowest_execution = -1;
    bool is_dbt_model = false;
    bool is_dbt = false;

    const Table* target = nullptr;  ///< For a staging table, the table that it becomes or feeds.
    std::vector<Input> inputs;      ///< Without its target.
    bool reads_own_target = false;
    bool stages_increment = false;  ///< It fills the __dbt_tmp relation of an incremental model.
};

struct Table {
    std::string name;
    bool is_view = false;
    bool is_temporary = false;
    bool is_stream = false;
    /// By a name that may mean this table, by a task that has not run, or through a share.
    bool may_have_other_readers = false;
    std::vector<const Job*> writers;
    std::vector<const Job*> readers;
    Runs writes;
    std::size_t write_cycles = 0;  ///< Writes within a minute of each other are one cycle.
    Runs rebuilds;                 ///< Writes from a query that replace every row.
    Runs drops;
    std::vector<std::string> cluster_by;
    std::vector<std::string> declared_columns;
    TaskFacts task;  ///< Of any task that writes it.
};

struct Bill {
    double credits = 0;
    double idle_credits = 0;
    Millis awake = 0;
    Millis busy = 0;
};

struct Warehouse {
    enum class Basis { stated, inferred, assumed };
    struct Setting {
        Millis since = 0;
        Millis auto_suspend = 0;
    };

    std::string name;
    Runs runs;
    std::vector<Setting> settings;  ///< From the history, in order of time.
    std::vector<Millis> suspensions;
    Millis auto_suspend = 0;  ///< At the end of the history. 0 is never.
    Basis basis = Basis::assumed;
    Bill bill;
};

struct Workload {
    Workload() = default;
    Workload(Workload&&) = default;

    std::deque<Run> runs;
    std::deque<Job> jobs;
    std::deque<Table> tables;
    std::deque<Warehouse> warehouses;
    std::deque<std::string> labels;  ///< Teams and origins.

    ColumnSet columns;
    Millis first_start = 0;
    Millis last_end = 0;
    /// How long it stands for. At least 1, so that an hour's history is not taken for the whole of every day.
    double days = 1;
    std::size_t repeated_rows = 0;
    std::size_t runs_with_unknown_reads = 0;

    bool has(Column column) const { return columns[index_of(column)]; }
    double per_month(double total) const { return total * 30 / days; }
};

}  // namespace firn::advisor
