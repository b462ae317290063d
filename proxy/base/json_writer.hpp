// Writing JSON. simdjson only reads it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace firn::proxy::json {

/// `text`, which is UTF-8, as a JSON string.
std::string quote(std::string_view text);

class Object {
public:
    Object& string(std::string_view key, std::string_view value);
    Object& strings(std::string_view key, const std::vector<std::string>& values);
    Object& integer(std::string_view key, std::int64_t value);
    /// `value` must be finite.
    Object& number(std::string_view key, double value);
    Object& boolean(std::string_view key, bool value);
    /// `value` is JSON already.
    Object& raw(std::string_view key, std::string_view value);
    /// Adds every member of `other`.
    Object& merge(const Object& other);

    /// Spares a large object from being copied as it grows.
    void reserve(std::size_t bytes) { members_.reserve(bytes); }

    std::string text() const;
    std::size_t text_size() const { return members_.size() + 2; }
    void append_to(std::string& out) const;

private:
    void begin(std::string_view key);

    std::string members_;
};

}  // namespace firn::proxy::json
