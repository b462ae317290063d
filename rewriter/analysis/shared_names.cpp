#include "rewriter/analysis/shared_names.hpp"

#include <algorithm>

namespace firn::sql {
namespace {

bool is_merged_by_using(Name name, const Block& block, const Tokens& tokens) {
    const auto is_this_name = [&](const Expr* shared) { return tokens[shared->token].name == name; };
    return std::ranges::any_of(block.joins, [&](const Join& join) {
        return join.is_using && std::ranges::any_of(join.condition->args, is_this_name);
    });
}

/// Those of blocks with a star, since no other matters here.
std::vector<Candidate> possible_owners(const Reference& reference) {
    std::vector<Candidate> owners;
    for (const std::span<const Candidate> candidates : {reference.candidates, reference.rivals}) {
        std::ranges::copy_if(candidates, std::back_inserter(owners), [](const Candidate& candidate) {
            return candidate.source != nullptr && candidate.source->block->has_star() &&
                   may_own(*candidate.source, candidate.presence);
        });
    }
    return owners;
}

}  // namespace

bool may_own(const Source& source, Presence presence) {
    return presence >= Presence::listed || (presence == Presence::possible && source.table == nullptr);
}

bool is_sole_owner(const Candidate& provider, Name name, const Columns& columns) {
    const Item& star = *provider.item;
    if (star.qualifier != nullptr || star.block->sources.size() == 1) {
        return true;
    }
    const auto is_another_owner = [&](const Source* source) {
        return source != provider.source && may_own(*source, columns.presence(*source, name));
    };
    // A subquery may have two columns of one name.
    return provider.source->query == nullptr && std::ranges::none_of(star.block->sources, is_another_owner);
}

std::vector<Candidate> settling_stars(const Reference& reference, const Statement& statement) {
    std::vector<Candidate> stars;
    if (reference.qualifier != nullptr || reference.candidates.size() + reference.rivals.size() < 2) {
        return stars;
    }
    const std::vector<Candidate> owners = possible_owners(reference);
    for (const Candidate& owner : owners) {
        const Block& block = *owner.source->block;
        statement.columns.spend((owners.size() + block.stars.size() + block.joins.size()) / 8);
        const auto is_its_rival = [&](const Candidate& other) {
            return other.source != owner.source && other.source->block == &block;
        };
        if (std::ranges::none_of(owners, is_its_rival) ||
            is_merged_by_using(reference.name, block, statement.tokens)) {
            continue;
        }
        for (const Item* star : block.stars) {
            if (star->is_partial_star() && covers(*star, *owner.source)) {
                stars.push_back({.source = owner.source, .item = star, .presence = owner.presence});
            }
        }
    }
    return stars;
}

}  // namespace firn::sql
