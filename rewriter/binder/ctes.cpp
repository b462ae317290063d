#include "rewriter/binder/ctes.hpp"

#include "rewriter/binder/name_index.hpp"

namespace firn::sql {

std::vector<Cte*> ctes_named(const CteScope* scope, Name name) {
    std::vector<Cte*> found;
    for (; scope != nullptr; scope = scope->outer) {
        for (const auto& [folded, position] : entries_named(scope->owner->ctes_by_name, name)) {
            if (position < scope->count || scope->owner->says_recursive) {
                found.push_back(scope->owner->ctes[position]);
            }
        }
    }
    return found;
}

}  // namespace firn::sql
