#include "advisor/text/json.hpp"

#include <simdjson.h>

#include <algorithm>

namespace firn::advisor {

std::optional<JsonObject> JsonObject::parse(std::string_view text) {
    thread_local simdjson::dom::parser parser;
    simdjson::dom::object parsed;
    if (text.empty() || parser.parse(text.data(), text.size()).get(parsed) != simdjson::SUCCESS) {
        return std::nullopt;
    }
    JsonObject object;
    object.members_.reserve(parsed.size());
    for (const auto [key, value] : parsed) {
        std::string& shown = object.members_.emplace_back(key, "").second;
        if (value.is_string()) {
            shown = value.get_string().value_unsafe();
        } else if (!value.is_null()) {
            shown = simdjson::minify(value);
        }
    }
    return object;
}

bool JsonObject::has(std::string_view key) const {
    return std::ranges::any_of(members_, [&](const auto& member) { return member.first == key; });
}

std::string_view JsonObject::operator[](std::string_view key) const {
    for (const auto& [name, value] : members_) {
        if (name == key) {
            return value;
        }
    }
    return {};
}

bool is_utf8(std::string_view text) {
    return simdjson::validate_utf8(text);
}

}  // namespace firn::advisor
