#include "advisor/input/history.hpp"

#include <algorithm>
#include <cctype>

#include "advisor/input/values.hpp"
#include "advisor/text/format.hpp"

namespace firn::advisor {
namespace {

/// Each size costs twice the one before, from 1 credit an hour. The first spelling is CREATE WAREHOUSE's.
constexpr std::string_view sizes[][4] = {
    {"XSMALL", "XS"},
    {"SMALL", "S"},
    {"MEDIUM", "M"},
    {"LARGE", "L"},
    {"XLARGE", "XL"},
    {"XXLARGE", "2XLARGE", "X2LARGE", "2XL"},
    {"XXXLARGE", "3XLARGE", "X3LARGE", "3XL"},
    {"X4LARGE", "4XLARGE", "4XL"},
    {"X5LARGE", "5XLARGE", "5XL"},
    {"X6LARGE", "6XLARGE", "6XL"},
};

/// 0 for no size, and unset for an unknown one.
std::optional<float> rate_of(std::string_view size) {
    std::string name = to_upper(size);
    std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
    if (name.empty()) {
        return 0;
    }
    for (std::size_t i = 0; i < std::size(sizes); ++i) {
        if (std::ranges::count(sizes[i], name) > 0) {
            return static_cast<float>(1U << i);
        }
    }
    return std::nullopt;
}

class Cells {
public:
    Cells(const Row& row, const std::string& time_format) : row_(row), time_format_(time_format) {}

    std::string_view text(Column column) const { return row_.values[index_of(column)].value_or(""); }

    std::optional<double> optional_number(Column column) const {
        if (text(column).empty()) {
            return std::nullopt;
        }
        const auto value = parse_number(text(column), row_.has_decimal_comma);
        if (!value) {
            throw InputError(fill("{} is not a number of 0 or more", {column_names[index_of(column)]}));
        }
        return value;
    }

    double number(Column column) const { return optional_number(column).value_or(0); }

    std::optional<Millis> time(Column column) const {
        // A statement that is still running ends in 1970.
        if (text(column).empty() || text(column).starts_with("1970-") || text(column).starts_with("1969-")) {
            return std::nullopt;
        }
        const auto value = parse_time(text(column), time_format_);
        if (!value && !time_format_.empty()) {
            throw InputError(
                fill("{} is not a time in the form '{}', which --time-format gave as for strptime",
                     {column_names[index_of(column)], time_format_}));
        }
        if (!value) {
            throw InputError(
                fill("{} is not a time such as 2026-03-01 09:15:02.123 -0800; for another form, "
                     "give one such as --time-format '%m/%d/%Y %H:%M:%S'",
                     {column_names[index_of(column)]}));
        }
        return value;
    }

private:
    const Row& row_;
    const std::string& time_format_;
};

void read_times(const Cells& cells, Record& record) {
    constexpr Millis longest_statement = 8 * day;
    const auto start = cells.time(Column::start_time);
    const auto end = cells.time(Column::end_time);
    if (!start && !end) {
        throw InputError("it has neither START_TIME nor END_TIME");
    }
    const auto execution = cells.optional_number(Column::execution_time);
    const double between = start && end ? static_cast<double>(*end - *start) : execution.value_or(0);
    const double elapsed = cells.optional_number(Column::total_elapsed_time).value_or(between);
    if (elapsed < 0 || std::max(elapsed, execution.value_or(0)) > longest_statement) {
        throw InputError("it ends before it starts, or lasts longer than Snowflake allows");
    }
    const double resume_wait = cells.number(Column::queued_provisioning_time);
    record.execution = execution.value_or(std::max(elapsed - resume_wait, 0.0));
    const auto length = static_cast<Millis>(std::max(elapsed, record.execution));
    record.start = start ? *start : *end - length;
    record.end = record.start + length;
    record.waited_for_resume = resume_wait > 0;
}

void read_row_counts(const Cells& cells, Record& record) {
    record.rows_produced = cells.number(Column::rows_produced);
    record.rows_changed = cells.number(Column::rows_inserted) + cells.number(Column::rows_updated) +
                          cells.number(Column::rows_deleted);
    // Some exports have only ROWS_PRODUCED. It also overrules a 0, so that no run is wrongly called empty.
    // One row there may be just the statement's status line.
    if (record.rows_changed == 0 && record.rows_produced > 1) {
        record.rows_changed = record.rows_produced;
    }
    const auto has = [&](Column column) { return record.columns[index_of(column)]; };
    const bool has_produced = has(Column::rows_produced);
    record.counts_inserts = has(Column::rows_inserted) || has_produced;
    record.counts_all_changes = (has_produced && record.rows_produced == 0) ||
                                (has(Column::rows_inserted) && has(Column::rows_updated) &&
                                 (has(Column::rows_deleted) || has_produced));
}

}  // namespace

std::string history_query(int days) {
    std::string columns;
    for (const std::string_view name : column_names) {
        columns += fill("{}\n    {}", {columns.empty() ? "" : ",", to_lower(name)});
    }
    return fill(
        "SELECT{}\nFROM snowflake.account_usage.query_history\n"
        "WHERE start_time >= DATEADD(day, -{}, CURRENT_TIMESTAMP())\nORDER BY start_time",
        {columns, std::to_string(days)});
}

Record to_record(const Row& row, const std::string& time_format) {
    constexpr double most_clusters = 1000;
    const Cells cells(row, time_format);
    Record record;
    for (std::size_t i = 0; i < row.values.size(); ++i) {
        record.columns[i] = row.values[i].has_value();
    }
    read_times(cells, record);
    const std::string status = to_upper(cells.text(Column::execution_status));
    record.succeeded = status.empty() || status.starts_with("SUCC");

    record.query_id = cells.text(Column::query_id);
    record.text = cells.text(Column::query_text);
    record.database = cells.text(Column::database_name);
    record.schema = cells.text(Column::schema_name);
    record.session = cells.text(Column::session_id);
    record.user = cells.text(Column::user_name);
    record.team = cells.text(Column::role_name);
    record.query_tag = cells.text(Column::query_tag);
    record.warehouse = cells.text(Column::warehouse_name);
    record.is_adaptive = to_upper(cells.text(Column::warehouse_size)) == "ADAPTIVE";
    const std::optional<float> rate = record.is_adaptive ? 0 : rate_of(cells.text(Column::warehouse_size));
    record.credits_per_hour = rate.value_or(1);
    record.has_unknown_size = !rate;
    record.cluster = static_cast<int>(std::clamp(cells.number(Column::cluster_number), 1.0, most_clusters));

    record.bytes_scanned = cells.number(Column::bytes_scanned);
    record.bytes_written = cells.number(Column::bytes_written);
    read_row_counts(cells, record);
    record.partitions_scanned = cells.number(Column::partitions_scanned);
    record.partitions_total = cells.number(Column::partitions_total);
    record.local_spill = cells.number(Column::bytes_spilled_to_local_storage);
    record.remote_spill = cells.number(Column::bytes_spilled_to_remote_storage);
    return record;
}

std::string_view size_with_rate(double credits_per_hour) {
    for (std::size_t i = 0; i < std::size(sizes); ++i) {
        if (credits_per_hour == 1U << i) {
            return sizes[i][0];
        }
    }
    return {};
}

}  // namespace firn::advisor
