#include "rewriter/sql/names.hpp"

#include <algorithm>

namespace firn::sql {
namespace {

/// Upper case for ASCII. Each letter of another alphabet that has case becomes one wildcard byte,
/// which can only make names match that Snowflake would keep apart: the safe mistake.
std::string fold(std::string_view text) {
    std::string folded;
    bool in_cased_letter = false;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if ((byte & 0xC0) == 0x80 && in_cased_letter) {
            continue;
        }
        in_cased_letter = (byte >= 0xC2 && byte <= 0xD6) || byte == 0xE1 || byte == 0xE2 || byte == 0xEF;
        folded += in_cased_letter ? '\x01' : upper(c);
    }
    return folded;
}

bool is_folded(std::string_view text) {
    return std::ranges::none_of(text, [](char c) { return upper(c) != c || (c & 0x80) != 0; });
}

}  // namespace

NameEntry* NameTable::intern(std::string_view text) {
    if (const auto found = entries_.find(text); found != entries_.end()) {
        return &found->second;
    }
    auto* copy = static_cast<char*>(memory_.allocate(text.size() + 1, 1));
    *std::ranges::copy(text, copy).out = '\0';
    const std::string_view kept(copy, text.size());
    NameEntry& entry = entries_[kept];
    entry = {.text = kept, .folded = &entry, .symbol = Symbol::find(kept)};
    if (!is_folded(kept)) {
        entry.folded = intern(fold(kept));
    }
    return &entry;
}

Name NameTable::unquoted(std::string_view word) {
    scratch_.resize(word.size());
    std::ranges::transform(word, scratch_.begin(), upper);
    return intern(scratch_);
}

Name NameTable::quoted(std::string_view token) {
    scratch_.clear();
    for (std::size_t i = 1; i + 1 < token.size(); ++i) {
        scratch_ += token[i];
        if (token[i] == '"') {
            ++i;
        }
    }
    return intern(scratch_);
}

std::string quote(std::string_view name) {
    std::string quoted = "\"";
    for (const char c : name) {
        quoted.append(c == '"' ? 2 : 1, c);
    }
    return quoted + '"';
}

bool is_plain_word(std::string_view name) {
    const auto starts = [](char c) { return (c >= 'A' && c <= 'Z') || c == '_'; };
    const auto continues = [&](char c) { return starts(c) || (c >= '0' && c <= '9') || c == '$'; };
    return !name.empty() && starts(name.front()) && std::ranges::all_of(name, continues);
}

}  // namespace firn::sql
