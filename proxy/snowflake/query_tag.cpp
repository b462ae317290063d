#include "proxy/snowflake/query_tag.hpp"

#include <firn/outline.hpp>

#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

constexpr std::string_view parameter = "QUERY_TAG";

/// The value of the string literal with which `text` starts.
std::optional<std::string> leading_string(std::string_view text) {
    if (const std::size_t end = text.find("$$", 2); text.starts_with("$$") && end != std::string_view::npos) {
        return std::string(text.substr(2, end - 2));
    }
    if (!text.starts_with('\'')) {
        return std::nullopt;
    }
    std::string value;
    for (std::size_t i = 1; i < text.size(); ++i) {
        const std::string_view two = text.substr(i, 2);
        if (two == "''" || two == "\\'" || two == "\\\"" || two == "\\\\") {
            ++i;
        } else if (text[i] == '\'') {
            return value;
        }
        value += text[i];
    }
    return std::nullopt;
}

std::size_t find_altered_tag(std::string_view upper_case_sql) {
    return upper_case_sql.find(parameter, upper_case_sql.find("SESSION", upper_case_sql.find("ALTER")));
}

}  // namespace

bool may_set_query_tag(std::string_view sql) {
    return find_altered_tag(to_upper(sql)) != std::string::npos;
}

void follow_query_tag(std::string_view sql, std::optional<std::string>& tag) {
    const std::string upper = to_upper(sql.substr(0, 2 * longest_query_tag));
    const std::size_t at = find_altered_tag(upper);
    if (at == std::string::npos) {
        return;
    }
    const Outline statement = outline(sql.substr(0, upper.size()));
    const std::string words = join(statement.leading_words, " ");
    const std::string_view rest = trim(sql.substr(at + parameter.size(), longest_query_tag));
    const bool alone = statement.kind != StatementKind::multiple;
    if (alone && words.starts_with("ALTER SESSION UNSET")) {
        tag = "";
    } else if (alone && words.starts_with("ALTER SESSION SET") && rest.starts_with('=')) {
        tag = leading_string(trim(rest.substr(1)));
    } else if (statement.kind == StatementKind::multiple || statement.kind == StatementKind::other) {
        tag.reset();
    }
}

}  // namespace firn::proxy::snowflake
