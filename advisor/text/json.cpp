#include "advisor/text/json.hpp"

#include <simdjson.h>

#include <algorithm>
#include <bit>

#include "advisor/text/ascii.hpp"

namespace firn::advisor::json {

using Element = simdjson::dom::element;

struct Access {
    static Value wrap(Element element) {
        Value value;
        value.element_ = std::bit_cast<decltype(value.element_)>(element);
        value.exists_ = true;
        return value;
    }

    template <typename Type>
    static bool read(const Value& value, Type& out) {
        return value.exists_ && std::bit_cast<Element>(value.element_).get(out) == simdjson::SUCCESS;
    }
};

bool Value::is_object() const {
    simdjson::dom::object object;
    return Access::read(*this, object);
}

bool Value::is_string() const {
    std::string_view string;
    return Access::read(*this, string);
}

bool Value::is_number() const {
    double number = 0;
    return Access::read(*this, number);
}

Value Value::operator[](std::string_view key) const {
    return pick({key})[0];
}

void Value::pick_into(std::span<const std::string_view> keys, std::span<Value> values) const {
    simdjson::dom::object object;
    if (!Access::read(*this, object)) {
        return;
    }
    std::uint32_t seen = 0;
    for (const auto member : object) {
        const auto index = static_cast<std::size_t>(std::ranges::find(keys, member.key) - keys.begin());
        if (index < keys.size()) {
            values[index] = (seen >> index & 1) != 0 ? Value() : Access::wrap(member.value);
            seen |= 1U << index;
        }
    }
}

Value Value::first(std::string_view key) const {
    simdjson::dom::object object;
    Element member;
    const bool found = Access::read(*this, object) && object.at_key(key).get(member) == simdjson::SUCCESS;
    return found ? Access::wrap(member) : Value();
}

std::vector<Value> Value::items() const {
    std::vector<Value> items;
    if (simdjson::dom::array array; Access::read(*this, array)) {
        items.reserve(array.size());
        for (const Element item : array) {
            items.push_back(Access::wrap(item));
        }
    }
    return items;
}

std::vector<std::pair<std::string_view, Value>> Value::members() const {
    std::vector<std::pair<std::string_view, Value>> members;
    if (simdjson::dom::object object; Access::read(*this, object)) {
        members.reserve(object.size());
        for (const auto member : object) {
            members.emplace_back(member.key, Access::wrap(member.value));
        }
    }
    return members;
}

bool Value::repeats_a_key() const {
    using Member = std::pair<std::string_view, Value>;
    std::vector<Member> sorted = members();
    // By length first, which spares most comparisons of text.
    std::ranges::sort(sorted, {},
                      [](const Member& member) { return std::pair(member.first.size(), member.first); });
    return std::ranges::adjacent_find(sorted, {}, &Member::first) != sorted.end();
}

std::string_view Value::string() const {
    std::string_view string;
    return Access::read(*this, string) ? string : std::string_view();
}

std::int64_t Value::integer() const {
    std::int64_t integer = 0;
    return Access::read(*this, integer) ? integer : 0;
}

double Value::number() const {
    double number = 0;
    return Access::read(*this, number) ? number : 0;
}

std::string Value::text() const {
    if (std::int64_t integer = 0; Access::read(*this, integer)) {
        return std::to_string(integer);
    }
    if (bool boolean = false; Access::read(*this, boolean)) {
        return boolean ? "true" : "false";
    }
    return std::string(string());
}

bool Value::is_true() const {
    if (bool boolean = false; !exists() || Access::read(*this, boolean)) {
        return boolean;
    }
    const std::string value = text();
    return to_lower(value) == "true" || value == "1";
}

std::string Value::shown() const {
    const auto element = std::bit_cast<Element>(element_);
    return !exists_ || element.is_null() || element.is_string() ? std::string(string())
                                                                : simdjson::minify(element);
}

struct Document::Tree {
    simdjson::dom::document document;
};

Document::Document(std::string_view text) : tree_(std::make_unique<Tree>()) {
    if (text.empty()) {
        return;
    }
    // Setting up a parser costs more than a small parse, so each thread keeps one. Its buffers grow with
    // the text, so a large text gets a fresh one.
    constexpr std::size_t small_text = 64 << 10;
    thread_local simdjson::dom::parser kept;
    simdjson::dom::parser fresh;
    simdjson::dom::parser& parser = text.size() <= small_text ? kept : fresh;
    const auto parsed = parser.parse_into_document(tree_->document, text.data(), text.size());
    if (parsed.error() == simdjson::SUCCESS) {
        root_ = Access::wrap(parsed.value_unsafe());
    }
}

Document::~Document() = default;

bool is_utf8(std::string_view text) {
    return simdjson::validate_utf8(text);
}

}  // namespace firn::advisor::json
