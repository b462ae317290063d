#include "proxy/base/nearest_word.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "proxy/base/text.hpp"

namespace firn::proxy {
namespace {

/// Letters to add or remove to get from one word to the other, so that swapping two counts as little.
std::size_t distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const bool same = to_upper(letter) == to_upper(b[j - 1]);
            diagonal = std::exchange(row[j], same ? diagonal : std::min(row[j], row[j - 1]) + 1);
        }
    }
    return row.back();
}

/// From 0 for the same word to 1 for words without a letter in common.
double unlikeness(std::string_view a, std::string_view b) {
    return static_cast<double>(distance(a, b)) / static_cast<double>(a.size() + b.size());
}

}  // namespace

std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates) {
    return *std::ranges::min_element(candidates, {},
                                     [&](std::string_view candidate) { return unlikeness(word, candidate); });
}

bool are_alike(std::string_view a, std::string_view b) {
    return unlikeness(a, b) < 0.35;
}

}  // namespace firn::proxy
