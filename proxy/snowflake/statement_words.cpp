#include "proxy/snowflake/statement_words.hpp"

#include <array>

#include <firn/outline.hpp>

#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

constexpr std::size_t none = std::string_view::npos;

bool is_in_word(char c) {
    return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

bool starts_with_a_comment(std::string_view sql) {
    return sql.starts_with("/*") || sql.starts_with("--") || sql.starts_with("//");
}

/// In upper case. Empty if something other than comments and parentheses comes before it.
std::string first_word(std::string_view sql) {
    while (true) {
        sql.remove_prefix(std::min(sql.find_first_not_of(" \t\r\n("), sql.size()));
        if (!starts_with_a_comment(sql)) {
            break;
        }
        const bool is_block = sql.starts_with("/*");
        const std::size_t end = is_block ? sql.find("*/", 2) : sql.find_first_of("\r\n");
        if (end == none) {
            return {};
        }
        sql.remove_prefix(end + (is_block ? 2 : 1));
    }
    return to_upper(std::string_view(sql.begin(), std::ranges::find_if_not(sql, is_in_word)));
}

/// Through the pipe operator, or as an anonymous procedure.
bool may_hide_another(std::string_view sql, std::string_view verb) {
    return sql.find("->>") != none || (verb == "WITH" && mentions(sql, "PROCEDURE"));
}

bool has_words_that_change_a_session(std::string_view sql) {
    static constexpr auto alone = std::to_array<std::string_view>({"USE", "CALL", "EXECUTE", "QUERY_TAG"});
    // Creating one of these selects it, and dropping or renaming one can unselect it.
    static constexpr auto objects =
        std::to_array<std::string_view>({"DATABASE", "SCHEMA", "WAREHOUSE", "ROLE"});
    static constexpr auto verbs =
        std::to_array<std::string_view>({"CREATE", "REPLACE", "TRANSIENT", "ALTER", "DROP"});

    const std::string upper = to_upper(sql);
    bool follows_a_verb = false;
    bool may_follow_a_verb = false;  // Past a comment, whose end only a lexer could find.
    for (auto start = std::ranges::find_if(upper, is_in_word); start != upper.end();) {
        const auto end = std::find_if_not(start, upper.end(), is_in_word);
        const std::string_view word(start, end);
        if (contains(alone, word) || (contains(objects, word) && (follows_a_verb || may_follow_a_verb))) {
            return true;
        }
        follows_a_verb = contains(verbs, word);
        may_follow_a_verb |=
            follows_a_verb && starts_with_a_comment(trim(std::string_view(end, upper.end())));
        start = std::find_if(end, upper.end(), is_in_word);
    }
    return false;
}

}  // namespace

/// Every statement is searched, so most blocks are ruled out by a loop that the compiler vectorises.
bool mentions(std::string_view sql, std::string_view letters) {
    constexpr std::size_t block = 64;
    constexpr char lower = 'a' - 'A';
    const std::size_t span = letters.size() - 1;
    const char first = static_cast<char>(letters[0] | lower);
    const char second = static_cast<char>(letters[1] | lower);
    const char last = static_cast<char>(letters[span] | lower);
    const auto may_start_in_block = [=](const char* text) {
        unsigned char found = 0;
        for (std::size_t i = 0; i < block; ++i) {
            found |= ((text[i] | lower) == first) & ((text[i + 1] | lower) == second) &
                     ((text[i + span] | lower) == last);
        }
        return found != 0;
    };
    const auto is_in = [&](std::string_view text) {
        return !std::ranges::search(text, letters, {}, [](char c) { return to_upper(c); }).empty();
    };
    for (; sql.size() >= block + span; sql.remove_prefix(block)) {
        if (may_start_in_block(sql.data()) && is_in(sql.substr(0, block + span))) {
            return true;
        }
    }
    return is_in(sql);
}

bool is_only_about_rows(std::string_view sql) {
    static constexpr auto verbs =
        std::to_array<std::string_view>({"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"});
    const bool may_be_several = sql.find_first_not_of("; \t\r\n", sql.find(';')) != none;
    const std::string verb = first_word(sql);
    return contains(verbs, verb) && !may_be_several && !may_hide_another(sql, verb);
}

bool may_change_a_session(std::string_view sql) {
    if (!has_words_that_change_a_session(sql)) {
        return false;
    }
    // In a statement such as CREATE TABLE AS, they are only names, literals or comments.
    const StatementKind kind = outline(sql).kind;
    return kind == StatementKind::other || kind == StatementKind::multiple;
}

}  // namespace firn::proxy::snowflake
