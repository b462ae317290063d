#include "proxy/base/json_writer.hpp"

#include <array>
#include <charconv>

namespace firn::proxy::json {
namespace {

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

void append_quoted(std::string& out, std::string_view text) {
    out += '"';
    std::size_t copied = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto c = static_cast<unsigned char>(text[i]);
        if (c < ' ' || c == '"' || c == '\\') {
            out += text.substr(copied, i - copied);
            append_escape(out, c);
            copied = i + 1;
        }
    }
    out += text.substr(copied);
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
    if (!members_.empty()) {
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
    return raw(key, std::to_string(value));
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

Object& Object::merge(const Object& other) {
    members_ += members_.empty() || other.members_.empty() ? "" : ",";
    members_ += other.members_;
    return *this;
}

}  // namespace firn::proxy::json
