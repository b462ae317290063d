// Streams the rows of an export: CSV with any usual separator, or JSON Lines, plain or gzip.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace firn::advisor {

/// Why a file, or one row of it, cannot be read. It never quotes a statement.
struct InputError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Row {
    /// One for each wanted column, trimmed. Empty for NULL in any spelling; unset if there is no such column.
    std::vector<std::optional<std::string_view>> values;
    bool has_decimal_comma = false;  ///< The separator is a semicolon.
};

struct BadRows {
    std::size_t count = 0;
    std::vector<std::string> first_few;  ///< Such as "a.csv, line 7: START_TIME is empty".

    void add(std::string fault);
};

struct RowReader {
    std::span<const std::string_view> columns;  ///< In upper case. Others in the file are ignored.
    /// It may throw InputError, which makes that row a bad one.
    std::function<void(const Row&)> on_row;
    std::function<void(double share_read)> on_progress;
};

/// "-" is standard input. Throws InputError if the file has no header, or if most of its rows are bad.
void read_rows(const std::string& path, const RowReader& reader, BadRows& bad_rows);

}  // namespace firn::advisor
