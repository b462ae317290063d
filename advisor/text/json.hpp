// Reading JSON. simdjson's header is slow to compile, so it stays behind this.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace firn::advisor::json {

/// A view into a Document. Asking for what is not there gives a missing or empty answer, never an error.
class Value {
public:
    bool exists() const { return exists_; }
    bool is_object() const;
    bool is_string() const;
    bool is_number() const;

    /// Missing also if the key is repeated, since parsers disagree on which one counts.
    Value operator[](std::string_view key) const;
    /// The same for several keys, in one pass.
    template <std::size_t Count>
    std::array<Value, Count> pick(const std::string_view (&keys)[Count]) const {
        static_assert(Count <= 32);
        std::array<Value, Count> values;
        pick_into(keys, values);
        return values;
    }
    /// The first member with this key, for text that decides nothing in which parsers must agree.
    Value first(std::string_view key) const;
    std::vector<Value> items() const;
    std::vector<std::pair<std::string_view, Value>> members() const;
    bool repeats_a_key() const;

    std::string_view string() const;
    std::int64_t integer() const;
    double number() const;
    /// A string, number or Boolean as text. Clients send parameters in any of these forms.
    std::string text() const;
    bool is_true() const;
    /// A string's value, or the JSON of anything else. Empty for null.
    std::string shown() const;

private:
    friend struct Access;
    void pick_into(std::span<const std::string_view> keys, std::span<Value> values) const;

    std::array<std::size_t, 2> element_{};  ///< A simdjson element.
    bool exists_ = false;
};

class Document {
public:
    /// The root is missing unless the whole text is valid JSON.
    explicit Document(std::string_view text);
    ~Document();

    Value root() const { return root_; }
    Value operator[](std::string_view key) const { return root_[key]; }

private:
    struct Tree;
    std::unique_ptr<Tree> tree_;
    Value root_;
};

bool is_utf8(std::string_view text);

}  // namespace firn::advisor::json
