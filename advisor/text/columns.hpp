// Laying text out for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace firn::advisor {

/// Rows in aligned columns. `alignments` has an `l` or an `r` for each.
std::string in_columns(std::string_view alignments, const std::vector<std::vector<std::string>>& rows);

/// Each line of `text` after `indent`, broken at spaces to fit 110 columns.
std::string wrapped(std::string_view text, std::string_view indent);

}  // namespace firn::advisor
