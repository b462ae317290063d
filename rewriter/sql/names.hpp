// Identifiers, interned so that comparing two is comparing two pointers.
#pragma once

#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_map>

#include "rewriter/sql/symbols.hpp"

namespace firn::sql {

/// For ASCII alone, whatever locale the embedding program has set.
constexpr char upper(char c) {
    return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}

constexpr char lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

struct NameEntry {
    /// As Snowflake stores it: upper case unless it was quoted. A NUL byte follows it.
    std::string_view text;
    /// Shared by all names that differ only by case, which QUOTED_IDENTIFIERS_IGNORE_CASE makes equal.
    const NameEntry* folded = nullptr;
    Symbol symbol;  ///< What it means when written without quotes.
};

/// Null stands for "no name".
using Name = const NameEntry*;

/// Whether two names are equal under some session setting.
inline bool may_match(Name a, Name b) {
    return a != nullptr && b != nullptr && a->folded == b->folded;
}

/// One table serves a statement and all its rewrites, so names compare across them.
class NameTable {
public:
    NameTable() { entries_.reserve(128); }

    Name unquoted(std::string_view word);
    /// `token` includes its quotes.
    Name quoted(std::string_view token);

private:
    NameEntry* intern(std::string_view text);

    std::pmr::monotonic_buffer_resource memory_{16 << 10};
    std::pmr::unordered_map<std::string_view, NameEntry> entries_{&memory_};
    std::string scratch_;
};

/// The name in double quotes, as SQL text.
std::string quote(std::string_view name);

/// Whether `name` can be written without quotes and still mean itself, keywords aside.
bool is_plain_word(std::string_view name);

}  // namespace firn::sql
