#include "proxy/base/json_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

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

constexpr std::array<bool, 256> needs_escape = [] {
    std::array<bool, 256> table{};
    std::fill_n(table.begin(), ' ', true);
    table['"'] = table['\\'] = true;
    return table;
}();

void append_quoted(std::string& out, std::string_view text) {
    const auto is_special = [](unsigned char c) { return needs_escape[c]; };
    out += '"';
    for (const char* special = nullptr;
         (special = std::find_if(text.begin(), text.end(), is_special)) != text.end();) {
        out.append(text.begin(), special);
        append_escape(out, *special);
        text = {special + 1, text.end()};
    }
    out += text;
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

std::string Object::text() const {
    std::string text;
    text.reserve(members_.size() + 2);
    text.append(1, '{').append(members_).push_back('}');
    return text;
}

Object& Object::merge(const Object& other) {
    members_ += members_.empty() || other.members_.empty() ? "" : ",";
    members_ += other.members_;
    return *this;
}

}  // namespace firn::proxy::json
