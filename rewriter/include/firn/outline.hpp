// What the lexer alone can tell about a text: cheap, and available for text that does not parse.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <firn/export.h>

namespace firn {

enum class StatementKind {
    query,
    create_table_as,
    insert,  ///< INSERT ... SELECT.
    merge,
    temporary_view,
    stored_query,  ///< A lasting view, dynamic table or materialized view: its text outlives the session.
    multiple,      ///< Several statements, or a scripting block.
    other,         ///< Anything else, INSERT ... VALUES and tasks included.
};

struct Outline {
    StatementKind kind = StatementKind::other;
    /// The first unquoted words, in upper case: up to four, such as {"USE", "WAREHOUSE", "BIG"}.
    std::vector<std::string> leading_words;
    bool calls_last_query_id = false;
    /// The text of each comment without its markers, as views into the input.
    std::vector<std::string_view> comments;
};

FIRN_API Outline outline(std::string_view sql);

/// The text with `?` for each literal, and without comments or a value set as a password, secret, token or
/// key. Names and ordinals stay, and so does a value that was mistaken for a name.
FIRN_API std::string mask_literals(std::string_view sql);

FIRN_API std::string_view to_string(StatementKind kind);

}  // namespace firn
