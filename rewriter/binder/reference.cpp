#include "rewriter/binder/reference.hpp"

namespace firn::sql {
namespace {

/// `t.a` proves that `t` has the column, so a bare `a` that may be `t`'s is `t`'s, unless an item `u.a` may
/// decide for another source.
bool settles(const Reference& qualified, const Reference& bare) {
    const Source* source = qualified.only_source();
    const auto is_item_from_elsewhere = [&](const Candidate& candidate) {
        return candidate.item != nullptr && candidate.item->expr->reference->only_source() != source;
    };
    return source != nullptr && qualified.only()->distance == 0 && !source->block->has_using &&
           !source->block->has_natural_join && bare.may_read(*source) &&
           std::ranges::none_of(bare.candidates, is_item_from_elsewhere);
}

}  // namespace

bool same_column(const Expr& a, const Expr& b) {
    if (a.reference == nullptr || b.reference == nullptr || a.may_be_keyword || b.may_be_keyword) {
        return false;
    }
    const Reference& first = *a.reference;
    const Reference& second = *b.reference;
    if (first.name != second.name || first.may_be_alias() || second.may_be_alias() ||
        first.candidates.empty()) {
        return false;
    }
    if (first.qualifier != nullptr && second.qualifier != nullptr) {
        return first.only_source() != nullptr && first.only_source() == second.only_source();
    }
    if (first.qualifier != nullptr) {
        return settles(first, second);
    }
    return second.qualifier == nullptr || settles(second, first);
}

}  // namespace firn::sql
