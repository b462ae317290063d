#include "advisor/html/charts.hpp"

#include <algorithm>
#include <cmath>

#include "advisor/html/page.hpp"
#include "advisor/text/format.hpp"

namespace firn::advisor::html {
namespace {

constexpr double chart_width = 1000;
constexpr double chart_height = 250;
constexpr double plot_left = 56;
constexpr double plot_top = 10;
constexpr double plot_bottom = 222;
constexpr double cell_width = 120;
constexpr double cell_height = 12;

struct Point {
    double x = 0;
    double y = 0;
};

std::string px(double value) {
    return format::decimal(value, 1);
}

Html rectangle(const std::string& style, Point corner, Point size, const Html& tooltip = {}) {
    return tag("rect",
               {{"class", style},
                {"x", px(corner.x)},
                {"y", px(corner.y)},
                {"width", px(size.x)},
                {"height", px(size.y)}},
               tooltip.empty() ? tooltip : tag("title", tooltip));
}

Html line(const std::string& style, Point from, Point to) {
    return tag("line",
               {{"class", style}, {"x1", px(from.x)}, {"y1", px(from.y)}, {"x2", px(to.x)}, {"y2", px(to.y)}},
               {});
}

Html label(Point at, const std::string& anchor, std::string_view text) {
    return tag("text", {{"x", px(at.x)}, {"y", px(at.y)}, {"text-anchor", anchor}}, text);
}

Html small_picture(double width, const Html& content) {
    return tag("svg", {{"width", px(width)}, {"height", px(cell_height)}, {"aria-hidden", "true"}}, content);
}

std::string series_style(std::size_t index) {
    return "series" + std::to_string(index % 4);
}

/// A vertical scale that covers every stack, in steps of 1, 2 or 5 times a power of ten.
struct Scale {
    double low = 0;
    double high = 0;
    double step = 1;

    Scale(std::size_t columns, const std::vector<Series>& series) {
        for (std::size_t column = 0; column < columns; ++column) {
            double above = 0;
            double below = 0;
            for (const Series& one : series) {
                (one.values.at(column) < 0 ? below : above) += one.values.at(column);
            }
            low = std::min(low, below);
            high = std::max(high, above);
        }
        const double rough = std::max((high - low) / 5, 0.01);
        const double power = std::pow(10, std::floor(std::log10(rough)));
        step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
        low = std::floor(low / step) * step;
        high = std::max(std::ceil(high / step) * step, low + step);
    }

    double y(double value) const {
        return plot_bottom - (value - low) / (high - low) * (plot_bottom - plot_top);
    }
};

Html grid(const Scale& scale) {
    Html lines;
    for (int i = 0; scale.low + (i - 0.5) * scale.step < scale.high; ++i) {
        const double value = scale.low + i * scale.step;
        const double y = scale.y(value);
        lines += line("grid", {plot_left, y}, {chart_width, y});
        lines += label({plot_left - 8, y + 4}, "end",
                       scale.step >= 1 ? format::count(value) : format::decimal(value, 2));
    }
    return lines;
}

Html legend(const std::vector<Series>& series) {
    Html entries;
    for (std::size_t i = 0; i < series.size(); ++i) {
        entries += small_picture(cell_height, rectangle(series_style(i), {}, {cell_height, cell_height}));
        entries += tag("span", {{"class", "legend"}}, series[i].name);
    }
    return note(entries);
}

}  // namespace

Html column_chart(std::string_view description, const std::vector<std::string>& labels,
                  const std::vector<Series>& series) {
    constexpr std::size_t most_labels = 8;
    constexpr double widest_column = 60;
    constexpr double half_a_label = 36;
    const Scale scale(labels.size(), series);
    const double slot = (chart_width - plot_left) / std::max<double>(labels.size(), 1);
    const double width = std::min(slot * 0.72, widest_column);
    Html picture = grid(scale);
    for (std::size_t column = 0; column < labels.size(); ++column) {
        const double middle = plot_left + slot * (column + 0.5);
        double above = 0;
        double below = 0;
        for (std::size_t i = 0; i < series.size(); ++i) {
            const double value = series[i].values[column];
            double& stacked = value < 0 ? below : above;
            const double top = scale.y(std::max(stacked, stacked + value));
            picture += rectangle(series_style(i), {middle - width / 2, top},
                                 {width, std::abs(scale.y(value) - scale.y(0))},
                                 fill("{}, {}: {}", {labels[column], series[i].name, format::amount(value)}));
            stacked += value;
        }
        if (column % ((labels.size() - 1) / most_labels + 1) == 0 && middle + half_a_label < chart_width) {
            picture += label({middle, chart_height - 8}, "middle", labels[column]);
        }
    }
    const Html chart = tag("svg",
                           {{"class", "chart"},
                            {"viewBox", fill("0 0 {} {}", {px(chart_width), px(chart_height)})},
                            {"role", "img"},
                            {"aria-label", std::string(description)}},
                           picture);
    return tag("div", {{"class", "scroll"}}, chart) + legend(series);
}

Html share_bar(double share) {
    const double filled = std::clamp(share, 0.0, 1.0) * cell_width;
    return small_picture(cell_width, rectangle("track", {}, {cell_width, cell_height}) +
                                         rectangle("series0", {}, {filled, cell_height}));
}

Html interval_bar(Interval interval, Interval axis) {
    constexpr double dot = 6;
    constexpr double middle = cell_height / 2;
    const auto x = [&](double value) {
        const double share = std::clamp((value - axis.low) / (axis.high - axis.low), 0.0, 1.0);
        return dot / 2 + share * (cell_width - dot);
    };
    return small_picture(
        cell_width, rectangle("track", {}, {cell_width, cell_height}) +
                        line("reference", {x(axis.estimate), 0}, {x(axis.estimate), cell_height}) +
                        line("mark", {x(interval.low), middle}, {x(interval.high), middle}) +
                        rectangle("series0", {x(interval.estimate) - dot / 2, middle - dot / 2}, {dot, dot}));
}

}  // namespace firn::advisor::html
