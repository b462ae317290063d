#include "rewriter/binder/columns.hpp"

#include "rewriter/binder/name_index.hpp"
#include "rewriter/catalog/index.hpp"
#include "rewriter/sql/limits.hpp"

namespace firn::sql {
namespace {

Presence match(Name defined, Name wanted) {
    if (defined == wanted) {
        return Presence::certain;
    }
    return may_match(defined, wanted) ? Presence::possible : Presence::absent;
}

Presence in_flatten(Name name) {
    constexpr std::string_view columns[] = {"SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS"};
    if (std::ranges::find(columns, name->folded->text) == std::end(columns)) {
        return Presence::absent;
    }
    return match(name->folded, name);
}

Presence strongest(const std::vector<Candidate>& candidates) {
    Presence best = Presence::absent;
    for (const Candidate& candidate : candidates) {
        best = std::max(best, candidate.presence);
    }
    return best;
}

}  // namespace

bool is_using(const Join& join, Name name, const Tokens& tokens) {
    const auto is_this_name = [&](const Expr* shared) { return tokens[shared->token].name == name; };
    return join.is_using && std::ranges::any_of(join.condition->args, is_this_name);
}

Range column_list_of(const Source& source) {
    return source.column_list.empty() && source.cte != nullptr ? source.cte->column_list : source.column_list;
}

Range column_list_over(const Block& block) {
    const Query* query = block.query;
    while (query->role == QueryRole::branch) {
        query = query->parent;
    }
    return query->role == QueryRole::cte ? query->enclosing_cte->column_list : Range();
}

const Block* naming_block(const Query& query) {
    const Query* first = &query;
    while (!first->branches.empty() && !first->matches_by_name) {
        first = first->branches.front();
    }
    return first->block;
}

std::vector<Candidate> drop_rivals(std::vector<Candidate>& candidates, std::size_t first, Presence proof) {
    const auto begin = candidates.begin() + static_cast<long>(first);
    const auto owner =
        std::find_if(begin, candidates.end(), [&](auto& other) { return other.presence >= proof; });
    if (owner == candidates.end()) {
        return {};
    }
    // Beside USING or NATURAL, Snowflake is said to give a shared name to the leftmost source without an
    // error.
    const Block& block = owner->source != nullptr ? *owner->source->block : *owner->item->block;
    const bool leftmost_wins = owner->source != nullptr && (block.has_using || block.has_natural_join);
    // An item whose name differs only by case stays: under one session setting it is no rival at all.
    const auto is_rival = [](auto& other) {
        return other.presence == Presence::possible && other.source != nullptr;
    };
    const auto from = leftmost_wins ? owner : begin;
    std::vector<Candidate> rivals;
    std::copy_if(from, candidates.end(), std::back_inserter(rivals), is_rival);
    candidates.erase(std::remove_if(from, candidates.end(), is_rival), candidates.end());
    return rivals;
}

void Columns::spend(std::size_t steps) const {
    steps_ += steps;
    if (steps_ > limits::binding_steps) {
        throw Error("too many names may belong to too many tables", 0);
    }
}

Presence Columns::presence(const Source& source, Name name) const {
    const Presence as_written = presence_as_written(source, name);
    // UNPIVOT, MATCH_RECOGNIZE and CONNECT BY add columns.
    return source.block->opaque_parts.empty() ? as_written : std::max(as_written, Presence::possible);
}

std::optional<std::size_t> Columns::width_of(const Source& source) const {
    const Block* block = source.query != nullptr ? naming_block(*source.query) : nullptr;
    if (block == nullptr || !block->has_star()) {
        return block != nullptr ? std::optional(block->items.size()) : std::nullopt;
    }
    spend(1);
    const bool passes_all_on = block->items.size() == 1 && block->items.front().tokens.size() == 1 &&
                               block->sources.size() == 1 && block->opaque_parts.empty() &&
                               !block->has_untraced_star;
    return passes_all_on ? width_of(*block->sources.front()) : std::nullopt;
}

Presence Columns::presence_as_written(const Source& source, Name name) const {
    spend(1);
    Presence unlisted = Presence::possible;
    if (source.query != nullptr) {
        unlisted = presence(*source.query, name);
    } else if (source.table != nullptr && source.table->find(name->text) != nullptr) {
        unlisted = Presence::listed;
    } else if (source.call != nullptr && source.call->calls("FLATTEN")) {
        unlisted = in_flatten(name);
    }
    const Range list = column_list_of(source);
    if (list.empty()) {
        return unlisted;
    }
    // A list shorter than the query leaves the last columns their names.
    const bool renames_all = width_of(source) == length_of(list);
    Presence best = renames_all ? Presence::absent : Presence::possible;
    spend(list.size() / 16);
    for (std::size_t position = 0; position < length_of(list); ++position) {
        best = std::max(best, match(name_at(list, position, tokens_), name));
    }
    return best;
}

Presence Columns::presence(const Query& query, Name name) const {
    const Block* block = naming_block(query);
    if (block == nullptr) {
        return Presence::possible;
    }
    if (!block->has_star()) {
        // The common case, without building a list.
        Presence best = block->unnamed_item_may_be(name) ? Presence::possible : Presence::absent;
        for (const auto& [folded, position] : entries_named(block->items_by_name, name)) {
            best =
                std::max(best, block->items[position].name == name ? Presence::certain : Presence::possible);
        }
        return best;
    }
    const auto [known, is_new] = through_stars_.try_emplace({&query, name});
    if (is_new) {
        spend(4);
        known->second = strongest(providers(*block, name, false));
    }
    return known->second;
}

std::vector<Candidate> Columns::providers(const Block& block, Name name, bool must_exist) const {
    std::vector<Candidate> found;
    for (const auto& [folded, position] : entries_named(block.items_by_name, name)) {
        const Item& item = block.items[position];
        found.push_back(
            {.item = &item, .presence = item.name == name ? Presence::certain : Presence::possible});
    }
    if (block.unnamed_item_may_be(name)) {
        spend(block.items.size());
        for (const Item& item : block.items) {
            if (item.name == nullptr && !item.is_star) {
                found.push_back({.item = &item});
            }
        }
    }
    for (const Item* star : block.stars) {
        add_star_providers(*star, name, found);
    }
    spend(found.size());
    drop_rivals(found, 0, must_exist ? Presence::listed : Presence::certain);
    return found;
}

void Columns::add_star_providers(const Item& star, Name name, std::vector<Candidate>& found) const {
    const Block& block = *star.block;
    if (block.is_opaque || block.has_untraced_star) {
        found.push_back({.item = &star});
        return;
    }
    Presence excluded = Presence::absent;
    spend(1 + star.excluded.size() / 16);
    for (const TokenIndex token : star.excluded) {
        excluded = std::max(excluded, match(tokens_[token].name, name));
    }
    // Over several sources, EXCLUDE may take the name from only one of them.
    if (excluded == Presence::certain && (star.qualifier != nullptr || block.sources.size() == 1)) {
        return;
    }
    for (const Source* source : block.sources) {
        Presence in_source = covers(star, *source) ? presence(*source, name) : Presence::absent;
        if (excluded != Presence::absent || (star.qualifier != nullptr && star.qualifier != source->name)) {
            in_source = std::min(in_source, Presence::possible);
        }
        if (in_source != Presence::absent) {
            found.push_back({.source = source, .item = &star, .presence = in_source});
        }
    }
}

std::optional<Candidate> Columns::origin(const Source& source, Name name) const {
    const Block* block = source.query != nullptr ? source.query->block : nullptr;
    if (block == nullptr || block->is_opaque || block->has_untraced_star) {
        return std::nullopt;
    }
    const Range list = column_list_of(source);
    if (list.empty()) {
        const std::vector<Candidate> found = providers(*block, name, true);
        const bool is_clear =
            found.size() == 1 && (found[0].source != nullptr || found[0].item->name == name);
        return is_clear ? std::optional(found[0]) : std::nullopt;
    }
    if (block->has_star() || block->items.size() != length_of(list)) {
        return std::nullopt;
    }
    std::vector<Candidate> found;
    for (std::size_t position = 0; position < length_of(list); ++position) {
        if (const Name listed = name_at(list, position, tokens_); may_match(listed, name)) {
            found.push_back({.item = &block->items[position], .presence = match(listed, name)});
        }
    }
    return found.size() == 1 && found[0].presence == Presence::certain ? std::optional(found[0])
                                                                       : std::nullopt;
}

}  // namespace firn::sql
