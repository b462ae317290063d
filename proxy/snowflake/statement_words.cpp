#include "proxy/snowflake/statement_words.hpp"

#include <array>
#include <span>

#include <firn/outline.hpp>

#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

constexpr std::size_t none = std::string_view::npos;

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

/// Whether it is plainly one statement, which starts with one of these.
bool is_alone_with_one_of(std::span<const std::string_view> verbs, std::string_view sql) {
    const bool may_be_several = sql.find_first_not_of("; \t\r\n", sql.find(';')) != none;
    const std::string verb = first_word(sql);
    return contains(verbs, verb) && !may_be_several && !may_hide_another(sql, verb);
}

/// For upper-case text after a USE. Without a name after it, WAREHOUSE is the name of a database.
bool selects_a_warehouse(std::string_view rest) {
    constexpr std::string_view keyword = "WAREHOUSE ";
    rest = trim(rest);
    if (!rest.starts_with(keyword)) {
        return false;
    }
    const std::string_view name = trim(rest.substr(keyword.size()));
    return !name.empty() && (is_in_word(name.front()) || name.front() == '"');
}

/// How much of a session a statement can change.
enum class Reach { nothing, warehouse_or_tag, names };

/// `rest` is the text after `word`, and both are in upper case.
Reach reach_of_word(std::string_view word, std::string_view rest, bool may_follow_a_verb) {
    if (word == "USE") {
        return selects_a_warehouse(rest) ? Reach::warehouse_or_tag : Reach::names;
    }
    // Creating one of these selects it, and dropping or renaming one can unselect it.
    // An application, and its package, are databases.
    const bool is_selectable =
        word == "DATABASE" || word == "APPLICATION" || word == "SCHEMA" || word == "ROLE";
    if (word == "CALL" || word == "EXECUTE" || (is_selectable && may_follow_a_verb)) {
        return Reach::names;
    }
    const bool is_minor = word == "QUERY_TAG" || (word == "WAREHOUSE" && may_follow_a_verb);
    return is_minor ? Reach::warehouse_or_tag : Reach::nothing;
}

Reach reach_of_words(std::string_view sql) {
    static constexpr auto verbs =
        std::to_array<std::string_view>({"CREATE", "REPLACE", "TRANSIENT", "ALTER", "DROP"});

    const std::string upper = to_upper(trim(sql));  // Or each later trim would pass the same blanks.
    Reach reach = Reach::nothing;
    bool follows_a_verb = false;
    bool may_follow_a_verb = false;  // Past a comment, whose end only a lexer could find.
    auto start = std::ranges::find_if(upper, is_in_word);
    while (start != upper.end() && reach != Reach::names) {
        const auto end = std::find_if_not(start, upper.end(), is_in_word);
        const std::string_view word(start, end);
        const std::string_view rest(end, upper.end());
        reach = std::max(reach, reach_of_word(word, rest, follows_a_verb || may_follow_a_verb));
        follows_a_verb = contains(verbs, word);
        may_follow_a_verb |= follows_a_verb && starts_with_a_comment(trim(rest));
        start = std::find_if(end, upper.end(), is_in_word);
    }
    return reach;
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
    return is_alone_with_one_of(verbs, sql);
}

bool only_looks_or_transfers(std::string_view sql) {
    static constexpr auto verbs =
        std::to_array<std::string_view>({"SHOW", "DESC", "DESCRIBE", "EXPLAIN", "LIST", "LS", "PUT", "GET"});
    return is_alone_with_one_of(verbs, sql);
}

bool starts_as_a_query(std::string_view sql) {
    const std::string verb = first_word(sql);
    return verb == "SELECT" || verb == "WITH";
}

bool has_ddl_verb(std::string_view sql) {
    return has_one_of(sql, {"CREATE", "ALTER", "DROP", "UNDROP"});
}

bool has_one_of(std::string_view sql, std::initializer_list<std::string_view> words) {
    for (const auto* at = sql.begin(); at != sql.end();) {
        const auto* const first = std::find_if(at, sql.end(), is_in_word);
        at = std::find_if_not(first, sql.end(), is_in_word);
        const auto is_this = [&](std::string_view word) { return equals_ignoring_case({first, at}, word); };
        if (std::ranges::any_of(words, is_this)) {
            return true;
        }
    }
    return false;
}

bool is_command_or_script(std::string_view sql) {
    static constexpr auto transfers = std::to_array<std::string_view>({"PUT", "GET"});
    if (is_alone_with_one_of(transfers, sql)) {
        return false;
    }
    const StatementKind kind = outline(sql).kind;
    return kind == StatementKind::other || kind == StatementKind::multiple;
}

bool may_change_a_session(std::string_view sql) {
    return reach_of_words(sql) != Reach::nothing && is_command_or_script(sql);
}

bool has_words_that_change_names(std::string_view sql) {
    return reach_of_words(sql) == Reach::names;
}

}  // namespace firn::proxy::snowflake
