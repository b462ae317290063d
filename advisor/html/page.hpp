// The parts of a report page. A page is one file: it has no script, and loads nothing.
#pragma once

#include <vector>

#include "advisor/html/html.hpp"

namespace firn::advisor::html {

/// The whole document, with its stylesheet.
std::string page(std::string_view title, std::string_view subtitle, const Html& body);

Html section(std::string_view heading, const Html& content);
/// Small print: a method, an assumption or a limit.
Html note(const Html& content);
Html code_block(std::string_view text);
Html bullets(const std::vector<std::string>& items);
/// Closed until it is clicked. A browser does not lay out what is closed, so long lists belong in these.
Html disclosure(const Html& summary, const Html& content, bool open = false);

enum class Tone { neutral, good, warning, bad };
Html badge(std::string_view text, Tone tone = Tone::neutral);

struct Tile {
    std::string label;
    std::string figure;
    std::string remark;
    Tone tone = Tone::neutral;
};
/// A row of headline figures.
Html tiles(const std::vector<Tile>& figures);

struct Fact {
    std::string label;
    Html value;
};
/// Labels beside their values. Those with no value are left out.
Html facts(const std::vector<Fact>& entries);

struct Heading {
    std::string text;
    bool is_number = false;  ///< Aligned to the right.
};
using Row = std::vector<Html>;
Html table(const std::vector<Heading>& headings, const std::vector<Row>& rows);

}  // namespace firn::advisor::html
