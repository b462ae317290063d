// Markup that is safe by construction: any string becomes escaped text, and names of tags and attributes
// must be known at compile time.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace firn::advisor::html {

/// A string from the program's own source.
struct Constant {
    consteval Constant(const char* literal) : text(literal) {}
    std::string_view text;
};

struct Attribute {
    Constant name;
    /// Escaped. That does not make a user's text safe as a URL, a style or an event handler.
    std::string value;
};

class Html {
public:
    Html() = default;
    Html(std::string_view text);
    Html(const std::string& text) : Html(std::string_view(text)) {}
    Html(const char* text) : Html(std::string_view(text)) {}

    static Html verbatim(Constant markup);

    Html& operator+=(const Html& more);
    bool empty() const { return markup_.empty(); }
    const std::string& markup() const { return markup_; }

private:
    friend Html tag(Constant name, std::initializer_list<Attribute> attributes, const Html& content);
    std::string markup_;
};

Html operator+(Html left, const Html& right);

Html tag(Constant name, std::initializer_list<Attribute> attributes, const Html& content);
Html tag(Constant name, const Html& content);

}  // namespace firn::advisor::html
