// Finds the word that a person most likely meant.
#pragma once

#include <span>
#include <string_view>

namespace firn::proxy {

/// Letter case does not count. There must be at least one candidate.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

/// Whether two thirds of their letters are shared, in the same order.
bool are_alike(std::string_view a, std::string_view b);

}  // namespace firn::proxy
