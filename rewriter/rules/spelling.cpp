#include "rewriter/rules/spelling.hpp"

#include <algorithm>

#include "rewriter/sql/functions.hpp"

namespace firn::rewriting {
namespace {

/// Snowflake reserves these too, but the bridge has no need to tell them from names.
constexpr std::string_view other_reserved_words[] = {"ALTER",   "CHECK",     "COLUMN",  "DELETE", "DROP",
                                                     "GRANT",   "INCREMENT", "OF",      "REVOKE", "SET",
                                                     "TRIGGER", "UNIQUE",    "WHENEVER"};

}  // namespace

bool is_never_a_bare_column(const sql::Token& token) {
    if (token.kind != sql::TokenKind::word) {
        return false;
    }
    const std::string_view word = token.name->text;
    return sql::is_reserved(token.name->symbol) || sql::is_bare_function(word) || word == "CAST" ||
           word == "TRY_CAST" || word == "DEFAULT" || word == "CONSTRAINT";
}

bool may_be_keyword(const sql::Token& token) {
    if (token.kind != sql::TokenKind::word) {
        return false;
    }
    const bool is_symbol = token.name->symbol && token.name->symbol != sql::Symbol("NAME");
    return is_symbol || is_never_a_bare_column(token) ||
           std::ranges::count(other_reserved_words, token.name->text) > 0;
}

}  // namespace firn::rewriting
