#include "advisor/html/html.hpp"

#include "advisor/text/format.hpp"

namespace firn::advisor::html {

Html::Html(std::string_view text) {
    for (const char c : printable(text)) {
        switch (c) {
            case '&':
                markup_ += "&amp;";
                break;
            case '<':
                markup_ += "&lt;";
                break;
            case '>':
                markup_ += "&gt;";
                break;
            case '"':
                markup_ += "&quot;";
                break;
            default:
                markup_ += c;
        }
    }
}

Html Html::verbatim(Constant markup) {
    Html html;
    html.markup_ = markup.text;
    return html;
}

Html& Html::operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
}

Html operator+(Html left, const Html& right) {
    left += right;
    return left;
}

Html tag(Constant name, std::initializer_list<Attribute> attributes, const Html& content) {
    Html html;
    html.markup_ = fill("<{}", {name.text});
    for (const Attribute& attribute : attributes) {
        html.markup_ += fill(R"( {}="{}")", {attribute.name.text, Html(attribute.value).markup_});
    }
    html.markup_ += fill(">{}</{}>", {content.markup_, name.text});
    return html;
}

Html tag(Constant name, const Html& content) {
    return tag(name, {}, content);
}

}  // namespace firn::advisor::html
