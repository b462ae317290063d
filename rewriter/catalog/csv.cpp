// Reads a catalog from a CSV export of INFORMATION_SCHEMA.COLUMNS or ACCOUNT_USAGE.COLUMNS.

#include <algorithm>
#include <firn/catalog.hpp>
#include <functional>
#include <optional>
#include <utility>
#include "rewriter/catalog/csv_parser.hpp"
#include "rewriter/sql/byte_order_mark.hpp"
#include "rewriter/sql/names.hpp"

namespace firn {
namespace {

using Row = std::vector<std::string>;

/// Calls `on_row` with each row and the line on which it ends.
void parse_csv(std::string_view text, char separator, const std::function<void(Row&, int)>& on_row) {
    CsvParser parser(separator);
    int last_complete_line = 0;
    for (int line = 1; !text.empty(); ++line) {
        const std::string_view piece = text.substr(0, std::min(text.find_first_of("\r\n"), text.size()) + 1);
        text.remove_prefix(piece.size() + (text.substr(piece.size() - 1).starts_with("\r\n") ? 1 : 0));
        if (parser.feed(piece)) {
            on_row(parser.fields, line);
            last_complete_line = line;
        }
    }
    if (parser.ends_inside_quotes()) {
        throw CatalogError("line " + std::to_string(last_complete_line + 1) +
                           ": a quoted value is never closed");
    }
}

/// Upper case with underscores, so that "Table name" is TABLE_NAME.
std::string normalise(std::string heading) {
    std::ranges::transform(heading, heading.begin(),
                           [](char c) { return c == ' ' || c == '-' ? '_' : sql::upper(c); });
    return heading;
}

/// The separator is whichever stands next to COLUMN_NAME, which also skips any title above the header.
char find_separator(std::string_view text) {
    constexpr std::size_t header_within = 1 << 16;
    constexpr std::string_view heading = "COLUMN_NAME";
    constexpr std::string_view separators = ",;\t|";
    const std::string head = normalise(std::string(text.substr(0, header_within)));
    for (std::size_t at = head.find(heading); at != std::string::npos; at = head.find(heading, at + 1)) {
        const std::size_t before = at == 0 ? at : head.find_last_not_of("\"_", at - 1);
        for (const std::size_t beside : {head.find_first_not_of("\"_", at + heading.size()), before}) {
            if (beside != std::string::npos && separators.find(head[beside]) != std::string_view::npos) {
                return head[beside];
            }
        }
    }
    return ',';
}

class Header {
public:
    explicit Header(Row row) : headings_(std::move(row)) {
        std::ranges::transform(headings_, headings_.begin(), normalise);
    }

    bool has(std::string_view heading) const { return std::ranges::count(headings_, heading) > 0; }

    void check(int line) const {
        for (const char* heading : {"TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME"}) {
            const auto count = std::ranges::count(headings_, heading);
            if (count != 1) {
                throw CatalogError("line " + std::to_string(line) + ": the header has " +
                                   (count == 0 ? "no " : "more than one ") + heading + " column");
            }
        }
    }

    /// Whether the row ends before a column that has a heading.
    bool lacks_values(const Row& row) const {
        return !std::all_of(headings_.begin() + headed_values(row), headings_.end(),
                            std::mem_fn(&std::string::empty));
    }

    bool ends_before_collation(const Row& row) const {
        return position_of("COLLATION_NAME") >= std::ssize(row);
    }

    /// Unset for a column that was dropped, or for the header again.
    std::optional<CatalogRow> read(const Row& row, int line) const {
        const auto is_surplus = [](const std::string& value) { return !value.empty(); };
        if (std::any_of(row.begin() + headed_values(row), row.end(), is_surplus)) {
            throw CatalogError("line " + std::to_string(line) + ": the row has more values than the header");
        }
        const auto value = [&](std::string_view heading) {
            const std::ptrdiff_t position = position_of(heading);
            return position < headed_values(row) ? row[static_cast<std::size_t>(position)] : std::string();
        };
        const auto required = [&](const char* heading) {
            if (value(heading).empty()) {
                throw CatalogError("line " + std::to_string(line) + ": " + heading + " is empty");
            }
            return value(heading);
        };
        if (!spells_null(value("DELETED")) || normalise(value("TABLE_CATALOG")) == "TABLE_CATALOG") {
            return std::nullopt;
        }
        return CatalogRow{.database = required("TABLE_CATALOG"),
                          .schema = required("TABLE_SCHEMA"),
                          .table = required("TABLE_NAME"),
                          .column = required("COLUMN_NAME"),
                          .data_type = value("DATA_TYPE"),
                          .table_type = value("TABLE_TYPE"),
                          .collation_known = has("COLLATION_NAME"),
                          .collation = spells_null(value("COLLATION_NAME")) ? "" : value("COLLATION_NAME")};
    }

private:
    /// Past the last heading, if there is no such one.
    std::ptrdiff_t position_of(std::string_view heading) const {
        return std::ranges::find(headings_, heading) - headings_.begin();
    }

    /// How many of the row's values stand under the header.
    std::ptrdiff_t headed_values(const Row& row) const {
        return std::min(std::ssize(row), std::ssize(headings_));
    }

    Row headings_;
};

}  // namespace

std::shared_ptr<const Catalog> Catalog::from_csv(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
        throw CatalogError("this is not UTF-8 text: save it as CSV in UTF-8, without compression");
    }
    text = without_byte_order_mark(text);

    std::optional<Header> header;
    std::vector<CatalogRow> rows;
    int short_rows = 0;
    bool last_may_lack_collation = false;
    parse_csv(text, find_separator(text), [&](Row& row, int line) {
        if (!header) {
            if (Header candidate(std::move(row)); candidate.has("COLUMN_NAME")) {
                candidate.check(line);
                header = std::move(candidate);
            }
        } else if (!std::ranges::all_of(row, &std::string::empty)) {
            // Some spreadsheets leave out the last empty values of every row.
            const bool is_first_short_row = header->lacks_values(row) && ++short_rows == 1;
            std::optional<CatalogRow> column = header->read(row, line);
            last_may_lack_collation = column && is_first_short_row && header->ends_before_collation(row);
            if (column) {
                rows.push_back(*std::move(column));
            }
        }
    });
    if (!header) {
        throw CatalogError(
            "no header row has a COLUMN_NAME column: export INFORMATION_SCHEMA.COLUMNS with its header");
    }
    if (last_may_lack_collation) {
        rows.back().collation_known = false;  // The export may have been cut short.
    }
    return std::make_shared<const Catalog>(rows);
}

}  // namespace firn
