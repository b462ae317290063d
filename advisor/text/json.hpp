// Reading JSON objects one level at a time. simdjson's header is slow to compile, so it stays behind this.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace firn::advisor {

class JsonObject {
public:
    using Members = std::vector<std::pair<std::string, std::string>>;

    /// Unset unless the whole text is one valid object.
    static std::optional<JsonObject> parse(std::string_view text);

    bool has(std::string_view key) const;
    /// A string's value, or the JSON of anything else. Empty for null and for a missing key.
    std::string_view operator[](std::string_view key) const;
    /// Empty if the member is not an object.
    JsonObject object(std::string_view key) const { return parse((*this)[key]).value_or(JsonObject()); }

    const Members& members() const { return members_; }

private:
    Members members_;
};

bool is_utf8(std::string_view text);

}  // namespace firn::advisor
