#include "rewriter/analysis/shared_names.hpp"

#include <algorithm>

namespace firn::sql {
namespace {

bool is_merged_by_a_join(Name name, const Block& block, const Statement& statement) {
    const auto is_using_it = [&](const Join& join) {
        statement.columns.spend(join.is_using ? join.condition->args.size() / 16 : 0);
        return is_using(join, name, statement.tokens);
    };
    return block.has_natural_join || (block.has_using && std::ranges::any_of(block.joins, is_using_it));
}

/// A name that both an alias and a star's column have is ambiguous in the select list too.
bool is_alias_in(const Block& block, const Reference& reference) {
    return std::ranges::any_of(reference.candidates, [&](const Candidate& candidate) {
        const Item* item = candidate.item;
        return item != nullptr && item->block == &block && item->defines_alias &&
               item->name == reference.name;
    });
}

std::vector<Candidate> possible_owners(const Reference& reference) {
    std::vector<Candidate> owners;
    for (const std::span<const Candidate> candidates : {reference.candidates, reference.rivals}) {
        std::ranges::copy_if(candidates, std::back_inserter(owners), [](const Candidate& candidate) {
            return candidate.source != nullptr && may_own(*candidate.source, candidate.presence);
        });
    }
    return owners;
}

void add_stars_of(const Block& block, const Reference& reference, std::vector<Candidate> owners,
                  const Statement& statement, std::vector<Candidate>& stars) {
    std::erase_if(owners, [&](const Candidate& owner) { return owner.source->block != &block; });
    statement.columns.spend(block.stars.size() / 8);
    if (owners.size() < 2 || std::ranges::none_of(block.stars, &Item::is_partial_star) ||
        is_alias_in(block, reference) || is_merged_by_a_join(reference.name, block, statement)) {
        return;
    }
    statement.columns.spend(owners.size() * block.stars.size() / 16);
    for (const Candidate& owner : owners) {
        for (const Item* star : block.stars) {
            if (star->is_partial_star() && covers(*star, *owner.source)) {
                stars.push_back({.source = owner.source, .item = star, .presence = owner.presence});
            }
        }
    }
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
    if (owners.empty()) {
        return stars;
    }
    const Block& nearest = *std::ranges::min(owners, {}, &Candidate::distance).source->block;
    add_stars_of(nearest, reference, owners, statement, stars);
    // A name that falls further, to two owners, finds both still there and at worst fails to compile. Only
    // a rival, which does not count as read, could lose its column and leave the name to the other.
    const auto prunable = std::ranges::find_if(reference.rivals, [&](const Candidate& rival) {
        return rival.source->query != nullptr && rival.source->block != &nearest;
    });
    if (prunable != reference.rivals.end()) {
        add_stars_of(*prunable->source->block, reference, owners, statement, stars);
    }
    return stars;
}

}  // namespace firn::sql
