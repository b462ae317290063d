#include "proxy/base/json.hpp"

#include <simdjson.h>

#include <charconv>

#include "proxy/base/json_writer.hpp"
#include "proxy/base/text.hpp"
#include "proxy/base/units.hpp"

namespace firn::proxy::json {
namespace {

namespace ondemand = simdjson::ondemand;

/// One pass over an object's text. A thread may have only one at a time. It throws simdjson_error.
class Cursor {
public:
    explicit Cursor(std::string_view text) : memory_(text.size() <= 64 * kib ? kept() : own_) {
        memory_.padded.reserve(text.size() + simdjson::SIMDJSON_PADDING);
        memory_.padded = text;
        document_ = memory_.parser.iterate(memory_.padded, memory_.padded.capacity());
    }

    ondemand::object root() { return document_.get_object(); }
    bool is_at_end() { return document_.current_location().error() == simdjson::OUT_OF_BOUNDS; }
    std::size_t offset_of(const char* at) const {
        return static_cast<std::size_t>(at - memory_.padded.data());
    }

private:
    struct Memory {
        std::string padded;
        ondemand::parser parser;
    };

    /// Setting up costs more than a small pass. A large text gets memory of its own, which is not kept.
    static Memory& kept() {
        thread_local Memory memory;
        return memory;
    }

    Memory own_;
    Memory& memory_;
    ondemand::document document_;
};

class Skimmer {
public:
    Skimmer(std::string_view text, std::span<const Path> paths, std::span<Raw> values)
        : text_(text), cursor_(text), paths_(paths), values_(values) {}

    /// Throws, as simdjson does, if the values cannot be trusted.
    void run() {
        std::uint32_t seen_parents = 0;
        for (ondemand::field field : cursor_.root()) {
            const std::string_view key = field.unescaped_key();
            const auto child = std::ranges::find(paths_, key, &Path::parent);
            if (key.empty() || child == paths_.end()) {
                take({"", key}, field.value());
                continue;
            }
            const std::uint32_t parent = 1U << (child - paths_.begin());
            if ((std::exchange(seen_parents, seen_parents | parent) & parent) != 0) {
                throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
            }
            take_members(key, field.value());
        }
        if (!cursor_.is_at_end()) {
            throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
        }
    }

private:
    void take_members(std::string_view parent, ondemand::value& value) {
        if (value.type() != ondemand::json_type::object) {
            return;
        }
        for (ondemand::field member : value.get_object()) {
            const std::string_view key = member.unescaped_key();
            take({parent, key}, member.value());
        }
    }

    void take(Path path, ondemand::value& value) {
        for (std::size_t index = 0; index < paths_.size(); ++index) {
            if (paths_[index].key == path.key && paths_[index].parent == path.parent) {
                const std::string_view json = advisor::trim(simdjson::to_json_string(value).value());
                const bool repeated = (seen_ >> index & 1) != 0;
                values_[index].json =
                    text_.substr(cursor_.offset_of(json.data()), repeated ? 0 : json.size());
                seen_ |= 1U << index;
                return;
            }
        }
    }

    std::string_view text_;
    Cursor cursor_;
    std::span<const Path> paths_;
    std::span<Raw> values_;
    std::uint32_t seen_ = 0;
};

/// Where a member stands in the text: `"key": value` is [start, end).
struct Span {
    std::string_view key;  ///< In the cursor's memory.
    std::size_t start = 0;
    std::size_t value_start = 0;
    std::size_t end = 0;
};

std::vector<Span> member_spans(std::string_view object, Cursor& cursor) {
    std::vector<Span> spans;
    spans.reserve(16);
    for (ondemand::field field : cursor.root()) {
        Span& span = spans.emplace_back();
        span.start = cursor.offset_of(field.key().raw()) - 1;
        span.key = field.unescaped_key();
        span.value_start = cursor.offset_of(field.value().raw_json_token().data());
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

std::string Raw::text() const {
    if (json.empty() || json == "null") {
        return {};
    }
    const bool is_plain_string = is_string() && json.find('\\') == std::string_view::npos;
    return is_plain_string ? std::string(json.substr(1, json.size() - 2)) : Document(json).root().text();
}

std::optional<std::int64_t> Raw::integer() const {
    std::int64_t integer = 0;
    const auto [end, error] = std::from_chars(json.begin(), json.end(), integer);
    return error == std::errc() && end == json.end() ? std::optional(integer) : std::nullopt;
}

void skim_into(std::string_view object, std::span<const Path> paths, std::span<Raw> values) {
    try {
        Skimmer(object, paths, values).run();
    } catch (const simdjson::simdjson_error&) {
        std::ranges::fill(values, Raw());
    }
}

std::string edit(std::string_view object, const std::vector<Edit>& edits) {
    Cursor cursor(object);
    const std::vector<Span> spans = member_spans(object, cursor);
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
