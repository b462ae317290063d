#pragma once

#include <algorithm>
#include <span>

#include "rewriter/sql/tree.hpp"

namespace firn::sql {

/// The entries whose names may match `name`, in list order.
inline std::span<const NameIndex::value_type> entries_named(const NameIndex& index, Name name) {
    const auto by_name = [](const auto& a, const auto& b) { return std::less()(a.first, b.first); };
    const auto [first, end] =
        std::equal_range(index.begin(), index.end(), std::pair(name->folded, 0U), by_name);
    return {first, end};
}

}  // namespace firn::sql
