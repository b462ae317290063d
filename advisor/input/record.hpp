// One statement that ran, from whatever source.
#pragma once

#include <bitset>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "advisor/attribution.hpp"

namespace firn::advisor {

/// Milliseconds: a length of time, or a time since 1970.
using Millis = std::int64_t;
constexpr Millis second = 1000;
constexpr Millis minute = 60 * second;
constexpr Millis hour = 60 * minute;
constexpr Millis day = 24 * hour;

/// The columns of ACCOUNT_USAGE.QUERY_HISTORY that firn reads, in the order of `column_names`.
enum class Column : std::uint8_t {
    query_text,
    start_time,
    end_time,
    query_id,
    total_elapsed_time,
    execution_time,
    queued_provisioning_time,
    execution_status,
    database_name,
    schema_name,
    session_id,
    user_name,
    role_name,
    query_tag,
    warehouse_name,
    warehouse_size,
    cluster_number,
    bytes_scanned,
    bytes_written,
    rows_produced,
    rows_inserted,
    rows_updated,
    rows_deleted,
    partitions_scanned,
    partitions_total,
    bytes_spilled_to_local_storage,
    bytes_spilled_to_remote_storage,
};

// clang-format off
inline constexpr std::string_view column_names[] = {
    "QUERY_TEXT", "START_TIME", "END_TIME", "QUERY_ID", "TOTAL_ELAPSED_TIME", "EXECUTION_TIME",
    "QUEUED_PROVISIONING_TIME", "EXECUTION_STATUS", "DATABASE_NAME", "SCHEMA_NAME", "SESSION_ID", "USER_NAME",
    "ROLE_NAME", "QUERY_TAG", "WAREHOUSE_NAME", "WAREHOUSE_SIZE", "CLUSTER_NUMBER", "BYTES_SCANNED",
    "BYTES_WRITTEN", "ROWS_PRODUCED", "ROWS_INSERTED", "ROWS_UPDATED", "ROWS_DELETED", "PARTITIONS_SCANNED",
    "PARTITIONS_TOTAL", "BYTES_SPILLED_TO_LOCAL_STORAGE", "BYTES_SPILLED_TO_REMOTE_STORAGE",
};
// clang-format on

constexpr std::size_t index_of(Column column) {
    return static_cast<std::size_t>(column);
}

static_assert(std::size(column_names) == index_of(Column::bytes_spilled_to_remote_storage) + 1);
using ColumnSet = std::bitset<std::size(column_names)>;

/// A figure that the source lacks is 0.
struct Figures {
    Millis start = 0;
    Millis end = 0;
    double execution = 0;  ///< Milliseconds on the warehouse, which end at `end`.
    double bytes_scanned = 0;
    double bytes_written = 0;
    double rows_produced = 0;
    double rows_changed = 0;  ///< Inserted, updated and deleted.
    double partitions_scanned = 0;
    double partitions_total = 0;
    double local_spill = 0;
    double remote_spill = 0;
    float credits_per_hour = 0;  ///< Of its warehouse's size. 0 if that is not given.
    int cluster = 1;
    bool waited_for_resume = false;
    bool succeeded = true;
    /// Whether the row has the columns for a `rows_changed` of 0 to mean that.
    bool counts_inserts = false;
    bool counts_all_changes = false;
    bool has_unknown_size = false;
    bool is_adaptive = false;  ///< Its warehouse bills by the query, at a rate that no history shows.
};

struct Record : Figures {
    ColumnSet columns;  ///< Those that its source has.
    std::string_view query_id;
    std::string_view text;
    std::string_view database;
    std::string_view schema;
    std::string_view session;
    std::string_view user;
    std::string_view team;  ///< In an export, the role.
    std::string_view query_tag;
    std::string_view warehouse;

    // firn's ledger keeps these in place of the text.
    std::string_view shape;
    std::string_view application;
    Attribution source;
    std::vector<std::string> rules;
};

}  // namespace firn::advisor
