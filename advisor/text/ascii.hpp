// Case, white space, quotes and lists of words. Bytes beyond ASCII stay as they are, whatever the locale.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace firn::advisor {

constexpr char to_upper(char c) {
    return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}

inline std::string to_upper(std::string_view text) {
    std::string upper(text);
    for (char& c : upper) {
        c = to_upper(c);
    }
    return upper;
}

inline std::string to_lower(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return lower;
}

inline std::string_view trim(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos) {
        return text.substr(0, 0);
    }
    return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

/// `text` as an SQL string.
inline std::string sql_string(std::string_view text) {
    std::string quoted = "'";
    for (const char c : text) {
        quoted.append(c == '\'' || c == '\\' ? 2 : 1, c);
    }
    return quoted + "'";
}

template <typename Words>
std::string join(const Words& words, std::string_view separator = ", ") {
    std::string joined;
    std::string_view before;
    for (const auto& word : words) {
        joined.append(std::exchange(before, separator)).append(word);
    }
    return joined;
}

}  // namespace firn::advisor
