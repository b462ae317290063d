// The keywords and punctuation that firn tells apart.
#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

namespace firn::sql {

// clang-format off
inline constexpr std::string_view symbol_spellings[] = {
    "",
    // Reserved: never a bare column name or an alias without AS.
    "ALL", "AND", "AS", "BETWEEN", "BY", "CASE", "CONNECT", "DISTINCT", "ELSE", "EXCEPT", "EXISTS", "FALSE",
    "FOR", "FROM", "GROUP", "HAVING", "ILIKE", "IN", "INTERSECT", "INTO", "IS", "LIKE", "MINUS", "NOT", "NULL",
    "ON", "OR", "ORDER", "QUALIFY", "REGEXP", "RLIKE", "SAMPLE", "SELECT", "START", "TABLE", "TABLESAMPLE",
    "THEN", "TRUE", "UNION", "VALUES", "WHEN", "WHERE", "WITH",
    // May name a column, but not a table.
    "ASOF", "CROSS", "FULL", "INNER", "JOIN", "LATERAL", "LEFT", "MATCH_CONDITION", "NATURAL", "RIGHT", "USING",
    // Keywords in some places only.
    "ANY", "ASC", "AT", "BEFORE", "BEGIN", "BOTH", "CAST", "CHANGES", "COLLATE", "CONNECT_BY_ROOT", "CREATE",
    "CUBE", "CURRENT", "DECLARE", "DESC", "DIRECTED", "DYNAMIC", "END", "ESCAPE", "EXCLUDE", "FETCH", "FILTER",
    "FIRST", "FOLLOWING", "GROUPING", "IDENTIFIER", "IGNORE", "INCLUDE", "INSERT", "INTERVAL", "LAST",
    "LEADING", "LIMIT", "MATCH_RECOGNIZE", "MATERIALIZED", "MERGE", "NAME", "NEXT", "NEXTVAL", "NULLS",
    "OFFSET", "ONLY", "OUTER", "OVER", "OVERWRITE", "PARTITION", "PIVOT", "PRECEDING", "PROCEDURE", "RANGE",
    "RECURSIVE", "RENAME", "REPEATABLE", "REPLACE", "RESAMPLE", "RESPECT", "ROLLUP", "ROW", "ROWS", "SEED",
    "SETS", "SOME", "TEMP", "TEMPORARY", "TO", "TOP", "TRAILING", "TRANSACTION", "TRY_CAST", "UNBOUNDED",
    "UNPIVOT", "UPDATE", "VIEW", "VOLATILE", "WINDOW", "WITHIN", "WORK",
    // Punctuation.
    "(", ")", "[", "]", "{", "}", ",", ";", ".", ":", "::", "*", "/", "%", "+", "-", "||", "=", "<>", "!=",
    "<", "<=", ">", ">=", "=>", "->", "->>", "!",
};
// clang-format on

/// An entry of the list above. It converts from a string at compile time, so that code can say
/// `accept("SELECT")`, compare one byte, and fail to build on a typing error.
class Symbol {
public:
    constexpr Symbol() = default;
    consteval Symbol(const char* spelling) {
        while (symbol_spellings[index_] != spelling) {
            ++index_;
        }
    }

    /// The symbol with this upper-case spelling, or the empty one.
    static Symbol find(std::string_view spelling);

    constexpr bool operator==(const Symbol&) const = default;
    constexpr explicit operator bool() const { return index_ != 0; }
    constexpr bool between(Symbol first, Symbol last) const {
        return first.index_ <= index_ && index_ <= last.index_;
    }
    constexpr std::string_view spelling() const { return symbol_spellings[index_]; }

private:
    std::uint8_t index_ = 0;
};

static_assert(std::size(symbol_spellings) <= 256);

constexpr bool is_reserved(Symbol symbol) {
    return symbol.between("ALL", "WITH");
}

constexpr bool is_join_word(Symbol symbol) {
    return symbol.between("ASOF", "USING");
}

}  // namespace firn::sql
