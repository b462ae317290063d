#include "proxy/base/json_writer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

namespace firn::proxy::json {
namespace {

constexpr std::size_t usual_bytes = 512;

void append_escape(std::string& out, unsigned char c) {
    constexpr std::string_view digits = "0123456789abcdef";
    if (c == '\n') {
        out += "\\n";
    } else if (c < ' ') {
        out += {'\\', 'u', '0', '0', digits[c / 16], digits[c % 16]};
    } else {
        out += {'\\', static_cast<char>(c)};
    }
}

bool needs_escape(unsigned char c) {
    return c < ' ' || c == '"' || c == '\\';
}

/// Nearly every key and value of a log line is plain, so they are checked eight bytes at a time.
bool is_plain(std::string_view text) {
    using Block = unsigned char __attribute__((vector_size(8)));
    if (text.size() < sizeof(Block)) {
        return std::ranges::none_of(text, needs_escape);
    }
    const auto escapes_at = [&](std::size_t offset) {
        Block block;
        std::memcpy(&block, text.data() + offset, sizeof(block));
        return std::bit_cast<std::uint64_t>((block < ' ') | (block == '"') | (block == '\\'));
    };
    const std::size_t last = text.size() - sizeof(Block);
    std::uint64_t escapes = escapes_at(last);
    for (std::size_t offset = 0; offset < last; offset += sizeof(Block)) {
        escapes |= escapes_at(offset);
    }
    return escapes == 0;
}

void append_escaped(std::string& out, std::string_view text) {
    for (const char* special = nullptr; (special = std::ranges::find_if(text, needs_escape)) != text.end();) {
        out.append(text.begin(), special);
        append_escape(out, *special);
        text = {special + 1, text.end()};
    }
    out += text;
}

void append_quoted(std::string& out, std::string_view text) {
    out += '"';
    if (is_plain(text)) {
        out += text;
    } else {
        append_escaped(out, text);
    }
    out += '"';
}

}  // namespace

std::string quote(std::string_view text) {
    std::string out;
    out.reserve(text.size() + 2);
    append_quoted(out, text);
    return out;
}

void Object::begin(std::string_view key) {
    if (members_.empty()) {
        members_.reserve(usual_bytes);
    } else {
        members_ += ',';
    }
    append_quoted(members_, key);
    members_ += ':';
}

Object& Object::string(std::string_view key, std::string_view value) {
    begin(key);
    append_quoted(members_, value);
    return *this;
}

Object& Object::strings(std::string_view key, const std::vector<std::string>& values) {
    begin(key);
    members_ += '[';
    for (const std::string& value : values) {
        members_ += &value == values.data() ? "" : ",";
        append_quoted(members_, value);
    }
    members_ += ']';
    return *this;
}

Object& Object::integer(std::string_view key, std::int64_t value) {
    std::array<char, 20> digits{};
    return raw(key, {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

Object& Object::number(std::string_view key, double value) {
    std::array<char, 32> digits{};
    return raw(key, {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

Object& Object::boolean(std::string_view key, bool value) {
    return raw(key, value ? "true" : "false");
}

Object& Object::raw(std::string_view key, std::string_view value) {
    begin(key);
    members_ += value;
    return *this;
}

std::string Object::text() const {
    std::string text;
    text.reserve(text_size());
    append_to(text);
    return text;
}

void Object::append_to(std::string& out) const {
    out += '{';
    out += members_;
    out += '}';
}

Object& Object::merge(const Object& other) {
    members_ += members_.empty() || other.members_.empty() ? "" : ",";
    members_ += other.members_;
    return *this;
}

}  // namespace firn::proxy::json
