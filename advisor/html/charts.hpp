// Charts as plain SVG.
#pragma once

#include <vector>

#include "advisor/html/html.hpp"

namespace firn::advisor::html {

struct Series {
    std::string name;
    std::vector<double> values;  ///< One for each label. Negative ones hang below the axis.
};

/// One column for each label, with up to four series stacked. `description` is for screen readers.
Html column_chart(std::string_view description, const std::vector<std::string>& labels,
                  const std::vector<Series>& series);

/// A bar for a table cell, filled to `share` of 1.
Html share_bar(double share);

struct Interval {
    double low = 0;
    double estimate = 0;
    double high = 0;
};

/// An interval for a table cell. `axis` gives the ends of the scale, and a line to compare with.
Html interval_bar(Interval interval, Interval axis);

}  // namespace firn::advisor::html
