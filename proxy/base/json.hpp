// JSON as it stands in a message: finding a few values without reading the rest, and changing some members
// while every other byte stays.
#pragma once

#include <optional>

#include "advisor/text/json.hpp"

namespace firn::proxy::json {

using advisor::json::Document;
using advisor::json::is_utf8;
using advisor::json::Value;

/// A member of the root object or, with a `parent`, of an object in it.
struct Path {
    std::string_view parent;
    std::string_view key;
};

/// A value that is not parsed yet: a view into the message. Empty if it is missing or repeated.
struct Raw {
    std::string_view json;

    bool exists() const { return !json.empty(); }
    bool is_string() const { return json.starts_with('"'); }
    /// As Value::text.
    std::string text() const;
    std::optional<std::int64_t> integer() const;
};

void skim_into(std::string_view object, std::span<const Path> paths, std::span<Raw> values);

/// The values at `paths`, or none if `object` is cut short, has text after it or repeats a parent. Values are
/// passed over and not checked, so this is for Snowflake's replies, and not for what a client sends.
template <std::size_t Count>
std::array<Raw, Count> skim(std::string_view object, const Path (&paths)[Count]) {
    static_assert(Count <= 32);
    std::array<Raw, Count> values;
    skim_into(object, paths, values);
    return values;
}

struct Edit {
    std::string_view key;
    std::optional<std::string> value;  ///< As JSON. Unset removes the member.
};

/// Replaces, removes or adds top-level members. `object` must be a valid JSON object.
std::string edit(std::string_view object, const std::vector<Edit>& edits);

}  // namespace firn::proxy::json
