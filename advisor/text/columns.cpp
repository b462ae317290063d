#include "advisor/text/columns.hpp"

#include <algorithm>

namespace firn::advisor {

std::string in_columns(std::string_view alignments, const std::vector<std::vector<std::string>>& rows) {
    std::vector<std::size_t> widths(alignments.size());
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            widths[i] = std::max(widths[i], row[i].size());
        }
    }
    std::string text;
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - row[i].size(), ' ');
            text += "  " + (alignments[i] == 'r' ? padding + row[i] : row[i] + padding);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string wrapped(std::string_view text, std::string_view indent) {
    const std::size_t width = 110 - indent.size();
    std::string lines;
    while (!text.empty()) {
        std::size_t end = std::min(text.find('\n'), text.size());
        end = end > width ? std::min(text.rfind(' ', width), end) : end;
        lines.append(end == 0 ? "" : indent).append(text.substr(0, end)) += '\n';
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return lines;
}

}  // namespace firn::advisor
