#include "proxy/shadow/report_text.hpp"

#include <algorithm>
#include <span>

#include "proxy/base/units.hpp"
#include "proxy/shadow/report.hpp"

namespace firn::proxy::shadow {
namespace {

using advisor::savings::Shape;

constexpr std::size_t shapes_in_a_piece = 500;
/// Making the page takes several times its size.
constexpr std::size_t most_diff_bytes_on_a_page = 16 * mib;

std::span<Shape> at_most(std::size_t count, std::span<Shape> shapes) {
    return shapes.first(std::min(count, shapes.size()));
}

}  // namespace

const ReportFormat* report_format(std::string_view name) {
    static constexpr std::array<ReportFormat, 3> formats = {{
        {ReportFormat::Kind::html, "html", "text/html; charset=utf-8"},
        {ReportFormat::Kind::json, "json", "application/json"},
        {ReportFormat::Kind::csv, "csv", "text/csv; charset=utf-8"},
    }};
    const auto* const found = std::ranges::find(formats, name, &ReportFormat::name);
    return found == formats.end() ? nullptr : found;
}

std::string ReportText::next_piece() {
    if (kind_ == ReportFormat::Kind::json) {
        return next_json();
    }
    has_more_ = false;
    return kind_ == ReportFormat::Kind::csv ? to_csv(savings_) : whole_page();
}

std::string ReportText::whole_page() {
    std::span<Shape> rest = at_most(advisor::savings::most_shapes_on_a_page, savings_.shapes);
    for (std::size_t bytes = 0; !rest.empty() && bytes < most_diff_bytes_on_a_page;) {
        const auto shapes = at_most(shapes_in_a_piece, rest);
        rest = rest.subspan(shapes.size());
        add_diffs(shapes, store_);
        for (const Shape& shape : shapes) {
            bytes += shape.diff.size();
        }
    }
    for (Shape& shape : rest) {
        shape.diff = "@@ the JSON report has this diff @@\n";
    }
    return to_html(savings_);
}

std::string ReportText::next_json() {
    const auto shapes = at_most(shapes_in_a_piece, std::span(savings_.shapes).subspan(shapes_written_));
    add_diffs(shapes, store_);
    std::string piece = shapes_written_ == 0 ? json_before_shapes(savings_) : "";
    for (Shape& shape : shapes) {
        piece += shapes_written_++ == 0 ? "" : ",\n";
        piece += json_of(std::exchange(shape, {}));
    }
    has_more_ = shapes_written_ < savings_.shapes.size();
    return has_more_ ? piece : piece + json_after_shapes(savings_);
}

}  // namespace firn::proxy::shadow
