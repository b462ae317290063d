// A statement without its literals. This needs only tokens, so text that does not parse has a shape too.
#pragma once

#include <cstdint>
#include <string>

#include "rewriter/sql/tokens.hpp"

namespace firn::sql {

/// A hash of the tokens in order, with value literals masked and IN lists of them collapsed.
/// Ordinals, and names in IDENTIFIER('...') and TABLE('...'), are not values.
std::uint64_t shape_of(const Tokens& tokens, Range range);

/// The text in its own layout, with `?` for every literal but ordinals, and without comments.
std::string masked_text(const Tokens& tokens);

/// Whether the bracket that opens here holds nothing but literals, signs, commas and `?`.
bool is_literal_list(const Tokens& tokens, TokenIndex open);

}  // namespace firn::sql
