#include "rewriter/rules/select_list.hpp"

#include <algorithm>

namespace firn::rewriting {

bool erase_unneeded_items(Pass& pass, const sql::Block& block, const sql::Usage& usage) {
    if (std::ranges::all_of(block.items, [&](const sql::Item& item) { return usage.is_needed(item); })) {
        return false;
    }
    std::vector<Edits::ListEntry> list;
    std::vector<int> new_ordinals;
    int staying = 0;
    for (const sql::Item& item : block.items) {
        list.push_back({item.tokens, !usage.is_needed(item)});
        staying += usage.is_needed(item) ? 1 : 0;
        new_ordinals.push_back(staying);
    }
    pass.edits.erase_entries(list);
    for (const sql::Ordinal& ordinal : block.ordinals) {
        const int renumbered = new_ordinals[ordinal.item - block.items.data()];
        if (renumbered != pass.tokens.integer(ordinal.token)) {
            pass.edits.replace(sql::Range::of(ordinal.token), {std::to_string(renumbered)});
        }
    }
    return true;
}

}  // namespace firn::rewriting
