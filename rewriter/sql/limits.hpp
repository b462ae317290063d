// The limits that keep any input within bounded time, memory and stack. docs/rules.md lists them.
#pragma once

#include <cstddef>

namespace firn::limits {

constexpr std::size_t text_bytes = 16 << 20;
constexpr std::size_t tokens = 2'500'000;
/// Brackets and CASE expressions inside one another.
constexpr int nesting = 200;
/// Levels of one expression, such as `NOT NOT ... x`. A chain like `a + b + c` is one level.
constexpr int expression_depth = 600;
/// The text handed to libpg_query, in which a list of literals is one item.
constexpr std::size_t lowered_bytes = 5 << 20;
/// Steps that one pass may spend on matching names to the tables that may own them.
constexpr std::size_t binding_steps = 6'000'000;
/// A name is traced through this many nested `SELECT *`. Beyond, every column counts as read.
constexpr int star_depth = 200;
/// Rule applications to one statement.
constexpr int passes = 32;
/// A rewrite may be `growth_factor` times as long as the original, plus `growth_bytes`.
constexpr std::size_t growth_factor = 3;
constexpr std::size_t growth_bytes = 64 << 10;

}  // namespace firn::limits
