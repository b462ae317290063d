// Small helpers for ASCII text, as in HTTP headers and SQL keywords.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "advisor/text/ascii.hpp"

namespace firn::proxy {

using advisor::join;
using advisor::sql_string;
using advisor::to_lower;
using advisor::to_upper;
using advisor::trim;

inline bool equals_ignoring_case(std::string_view a, std::string_view b) {
    const auto alike = [](char x, char y) { return to_upper(x) == to_upper(y); };
    return a.size() == b.size() && (a == b || std::equal(a.begin(), a.end(), b.begin(), alike));
}

/// The trimmed, non-empty parts of `text`, as views into it.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find(separator), text.size());
        if (const std::string_view part = trim(text.substr(0, end)); !part.empty()) {
            parts.push_back(part);
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

/// With one allocation.
inline std::string concatenate(std::initializer_list<std::string_view> parts) {
    std::size_t size = 0;
    for (const std::string_view part : parts) {
        size += part.size();
    }
    std::string whole;
    whole.reserve(size);
    for (const std::string_view part : parts) {
        whole += part;
    }
    return whole;
}

template <typename Range, typename Value>
bool contains(const Range& range, const Value& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

}  // namespace firn::proxy
