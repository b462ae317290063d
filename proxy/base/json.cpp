#include "proxy/base/json.hpp"

#include <simdjson.h>

#include <bit>

#include "proxy/base/json_writer.hpp"
#include "proxy/base/text.hpp"
#include "proxy/base/units.hpp"

namespace firn::proxy::json {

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
    return equals_ignoring_case(value, "true") || value == "1";
}

namespace {

/// Setting up a parser costs more than a small parse, so each thread keeps one. Its buffers grow with
/// the text, so a large text gets `fresh`.
template <typename Parser>
Parser& parser_for(std::string_view text, Parser& fresh) {
    thread_local Parser kept;
    return text.size() <= 64 * kib ? kept : fresh;
}

}  // namespace

struct Document::Tree {
    simdjson::dom::document document;
};

Document::Document(const std::string& text) : tree_(std::make_unique<Tree>()) {
    simdjson::dom::parser fresh;
    const auto parsed = parser_for(text, fresh).parse_into_document(tree_->document, text);
    if (parsed.error() == simdjson::SUCCESS) {
        root_ = Access::wrap(parsed.value_unsafe());
    }
}

Document::~Document() = default;

namespace {

/// Where a member stands in the text: `"key": value` is [start, end).
struct Span {
    std::string key;
    std::size_t start = 0;
    std::size_t value_start = 0;
    std::size_t end = 0;
};

std::vector<Span> member_spans(std::string_view object) {
    const simdjson::padded_string padded(object);
    simdjson::ondemand::parser fresh;
    simdjson::ondemand::document document = parser_for(object, fresh).iterate(padded);
    std::vector<Span> spans;
    spans.reserve(16);
    for (simdjson::ondemand::field field : document.get_object()) {
        Span& span = spans.emplace_back();
        span.start = static_cast<std::size_t>(field.key().raw() - padded.data()) - 1;
        span.key = field.unescaped_key().value();
        span.value_start = static_cast<std::size_t>(field.value().raw_json_token().data() - padded.data());
    }
    // A value ends before the comma that precedes the next key, or before the closing brace.
    for (std::size_t i = 0; i < spans.size(); ++i) {
        const bool last = i + 1 == spans.size();
        const std::size_t mark = last ? object.rfind('}') : object.rfind(',', spans[i + 1].start);
        spans[i].end = object.find_last_not_of(" \t\r\n", mark - 1) + 1;
    }
    return spans;
}

}  // namespace

std::string edit(std::string_view object, const std::vector<Edit>& edits) {
    const std::vector<Span> spans = member_spans(object);
    const std::size_t head = spans.empty() ? object.rfind('}') : spans.front().start;
    std::string out;
    out.reserve(object.size() + kib);
    out = object.substr(0, head);
    std::size_t previous_end = head;
    for (const Span& span : spans) {
        const auto change = std::ranges::find(edits, span.key, &Edit::key);
        const std::size_t from = out.size() == head ? span.start : previous_end;
        if (change == edits.end()) {
            out += object.substr(from, span.end - from);
        } else if (change->value) {
            out += object.substr(from, span.value_start - from);
            out += *change->value;
        }
        previous_end = span.end;
    }
    for (const Edit& change : edits) {
        if (change.value && std::ranges::find(spans, change.key, &Span::key) == spans.end()) {
            out += out.size() == head ? "" : ",";
            out += quote(change.key) + ":" + *change.value;
        }
    }
    out += object.substr(previous_end);
    return out;
}

}  // namespace firn::proxy::json
