#include "rewriter/analysis/usage.hpp"

#include <algorithm>
#include <utility>

#include "rewriter/analysis/shared_names.hpp"
#include "rewriter/binder/repeated_items.hpp"

namespace firn::sql {
namespace {

constexpr Reason distinct_block{"distinct_block", "DISTINCT compares every column"};
constexpr Reason set_operation{"set_operation", "the set operation compares, sorts or lines up every column"};
constexpr Reason counted_items{"counted_items",
                               "GROUP BY or ORDER BY picks items in a way that firn cannot adjust"};
constexpr Reason column_list{"column_list", "a column list renames the columns by position"};
constexpr Reason opaque_reader{"opaque_reader", "a reader holds something that may read any column"};
constexpr Reason natural_join{"natural_join", "a NATURAL join compares every shared column"};
constexpr Reason holds_bind{"holds_bind", "the unread item holds a bind"};
constexpr Reason side_effect{"side_effect", "the unread item has a side effect"};
constexpr Reason grouping_key{"grouping_key", "the unread item is a key of GROUP BY ALL"};
constexpr Reason last_aggregate{"last_aggregate",
                                "the unread item is, or may be, what makes the SELECT aggregate"};
constexpr Reason last_window{"last_window", "QUALIFY needs the unread item's window"};
constexpr Reason sorted_window{"sorted_window",
                               "a grouped SELECT's ORDER BY may repeat the unread item's window"};
constexpr Reason precedes_top{"precedes_top",
                              "without the unread item, a column TOP could pass for the keyword"};

/// Collects the SELECTs of a plain UNION ALL. Returns false if their items cannot be matched by position.
bool collect_union_all(const Query& query, std::vector<const Block*>& blocks) {
    if (query.block != nullptr) {
        blocks.push_back(query.block);
        return !query.block->has_star() && query.block->items.size() == blocks.front()->items.size();
    }
    if (query.branches.empty() || !query.is_union_all || query.matches_by_name || query.orders_by_all ||
        !query.order_by.empty()) {
        return false;
    }
    return std::ranges::all_of(query.branches,
                               [&](const Query* branch) { return collect_union_all(*branch, blocks); });
}

bool is_own(const Reference* reference) {
    const auto is_source = [](const Candidate& other) {
        return other.source != nullptr && other.distance == 0;
    };
    return !reference->expr->may_be_keyword && std::ranges::all_of(reference->candidates, is_source);
}

bool is_own_column(const Item& item) {
    return !item.is_star && item.expr->reference != nullptr && is_own(item.expr->reference);
}

Traits traits_of(const Item& item) {
    return item.is_star ? Traits() : item.expr->traits;
}

/// Right after SELECT, `top * 2` or `top - 1` may be read as a limit. Whether the item stays is not yet
/// known.
bool may_bring_top_to_the_front(const Block& block, const Tokens& tokens) {
    const auto starts_with_top = [&](const Item& item) { return tokens[item.tokens.first].is("TOP"); };
    return std::ranges::any_of(std::span(block.items).subspan(1), starts_with_top);
}

/// Returns whether `known` learned anything that must be passed on.
bool merge(Usage::Need& known, const Usage::Need& need) {
    const bool is_news = known.name == nullptr || (need.is_sure && !known.is_sure);
    known.token = known.name == nullptr ? need.token : std::min(known.token, need.token);
    known.name = need.name;
    known.is_sure |= need.is_sure;
    return is_news;
}

}  // namespace

Usage::Usage(const Statement& statement, Assumptions assumptions)
    : statement_(statement), assumptions_(std::move(assumptions)), queries_(statement.tree.queries.size()) {
    std::size_t item_count = 0;
    for (const Block& block : statement.tree.blocks) {
        queries_[block.query->id].first_item = item_count;
        item_count += block.items.size();
    }
    items_.resize(item_count);

    for (const Query* query : statement.queries) {
        group_branches(*query);
    }
    for (const Query* query : statement.queries) {
        seed_query(*query);
    }
    for (const Reference* reference : assumptions_.moved_references) {
        follow(*reference);
    }
    drain();
    // Readers first, since what one must keep may already satisfy the blocks below it.
    std::for_each(statement.queries.rbegin(), statement.queries.rend(), [&](const Query* query) {
        if (query->block != nullptr) {
            keep_structure(*query->block);
            drain();
        }
    });
}

const Usage::ItemState& Usage::state_of(const Item& item) const {
    return items_[queries_[item.block->query->id].first_item + (&item - item.block->items.data())];
}

Usage::ItemState& Usage::state_of(const Item& item) {
    return const_cast<ItemState&>(std::as_const(*this).state_of(item));
}

std::optional<std::vector<Usage::Need>> Usage::read_through(const Item& star) const {
    if (queries_[star.block->query->id].is_whole || star.block->has_untraced_star) {
        return std::nullopt;
    }
    std::vector<Need> needs;
    if (const auto found = through_star_.find(&star); found != through_star_.end()) {
        for (const auto& [name, need] : found->second) {
            needs.push_back(need);
        }
    }
    std::ranges::sort(needs, {}, &Need::token);
    return needs;
}

void Usage::group_branches(const Query& query) {
    if (query.branches.empty() || query.role == QueryRole::branch) {
        return;
    }
    std::vector<const Block*>& blocks = unions_.emplace_back();
    if (!collect_union_all(query, blocks)) {
        need_whole(query, &set_operation);
        return;
    }
    for (const Block* block : blocks) {
        queries_[block->query->id].union_all = &blocks;
    }
}

void Usage::seed_query(const Query& query) {
    const Cte* cte = query.role == QueryRole::cte ? query.enclosing_cte : nullptr;
    if (query.role == QueryRole::exists && query.block != nullptr) {
        // EXISTS reads no column through a star, but its list is left as written.
        for (const Item& item : query.block->items) {
            need_item(item);
        }
    } else if (query.role == QueryRole::result || query.role == QueryRole::expression ||
               query.role == QueryRole::exists) {
        need_whole(query);
    } else if (query.is_frozen) {
        need_whole(query, &text_is_a_name);
    } else if (cte != nullptr && cte->is_recursive) {
        need_whole(query, &recursive_cte);
    } else if (cte != nullptr && cte->has_hidden_readers) {
        need_whole(query, &hidden_reader);
    } else if (cte != nullptr && cte->readers.empty()) {
        need_whole(query);
    } else if (cte != nullptr && !cte->column_list.empty()) {
        need_whole(query, &column_list);
    }
    if (query.block != nullptr) {
        seed_block(*query.block);
    }
}

void Usage::seed_block(const Block& block) {
    if (block.is_opaque) {
        need_whole(*block.query, &opaque_block);
    } else if (block.is_distinct) {
        need_whole(*block.query, &distinct_block);
    } else if (block.has_fixed_positions) {
        need_whole(*block.query, &counted_items);
    }
    for (const Source* source : block.sources) {
        if (block.is_opaque || block.has_untraced_star) {
            need_whole(*source, &opaque_reader);
        } else if (block.has_natural_join) {
            need_whole(*source, &natural_join);
        } else if (!column_list_of(*source).empty()) {
            need_whole(*source, &column_list);
        }
    }
    for (const Reference* reference : block.clause_references) {
        follow(*reference);
    }
    for (const Ordinal& ordinal : block.ordinals) {
        need_item(*ordinal.item);
    }
}

/// Keeps unread items whose loss would change the block's rows, or make it invalid.
void Usage::keep_structure(const Block& block) {
    const bool keeps_windows = may_repeat_a_window(block);
    for (const Item& item : block.items) {
        if (is_needed(item)) {
            continue;
        }
        const Traits traits = traits_of(item);
        if (statement_.tokens.has_bind(item.tokens)) {
            need_item(item, &holds_bind);
        } else if (traits.side_effect) {
            need_item(item, &side_effect);
        } else if (block.groups_by_all && (!traits.aggregate || traits.ungrouped_column || traits.window)) {
            need_item(item, &grouping_key);
        } else if (traits.window && keeps_windows) {
            need_item(item, &sorted_window);
        } else if (const Reason* reason = assumptions_.must_stay(item)) {
            need_item(item, reason);
        }
    }
    if (may_bring_top_to_the_front(block, statement_.tokens)) {
        need_item(block.items.front(), &precedes_top);
    }
    drain();
    keep_aggregation(block);
    if (block.qualify.condition != nullptr && !block.qualify.condition->traits.window) {
        keep_one(block, &last_window, [](const Item& item) { return traits_of(item).window; });
    }
    if (std::ranges::none_of(block.items, [&](const Item& item) { return is_needed(item); })) {
        if (!keep_one(block, nullptr, is_own_column)) {
            need_item(block.items.front());
        }
    }
    // EXCLUDE must leave the star at least one column.
    for (const Item* star : block.stars) {
        const auto needs = is_needed(*star) && !star->excluded.empty() ? read_through(*star) : std::nullopt;
        if (needs && std::ranges::none_of(*needs, &Need::is_sure)) {
            need_whole(*block.query);
        }
    }
}

void Usage::keep_aggregation(const Block& block) {
    // A column outside any aggregate shows that the rows are grouped by keys, or not aggregated at all.
    const auto is_key = [](const Item& item) {
        const Traits traits = traits_of(item);
        return !traits.aggregate && !traits.unknown_call && std::ranges::any_of(item.references, is_own);
    };
    if (!block.group_by.empty() || std::ranges::any_of(block.items, is_key)) {
        return;
    }
    if (keep_one(block, &last_aggregate, [](const Item& item) { return item.surely_aggregates(); })) {
        return;
    }
    for (const Item& item : block.items) {
        // A star speaks against aggregation, but over GENERATOR it has no column, and may stand beside one.
        const bool may_hide_one = traits_of(item).unknown_call || item.has_doubtful_aggregate;
        if (traits_of(item).aggregate || (may_hide_one && !block.has_star())) {
            need_item(item, &last_aggregate);
        }
    }
}

/// Makes sure that one of the items that pass `test` is needed. Returns false if none passes.
template <typename Test>
bool Usage::keep_one(const Block& block, const Reason* reason, Test test) {
    if (std::ranges::any_of(block.items, [&](const Item& item) { return is_needed(item) && test(item); })) {
        return true;
    }
    const auto first = std::ranges::find_if(block.items, test);
    if (first != block.items.end()) {
        need_item(*first, reason);
    }
    return first != block.items.end();
}

void Usage::need_whole(const Query& query, const Reason* reason) {
    QueryState& state = queries_[query.id];
    if (!std::exchange(state.is_whole, true)) {
        state.whole_because = reason;
        pending_wholes_.push_back(&query);
    }
}

void Usage::need_whole(const Source& source, const Reason* reason) {
    if (source.query != nullptr) {
        need_whole(*source.query, reason);
    }
}

void Usage::need_column(const Source& source, Need need) {
    if (source.query == nullptr || queries_[source.query->id].is_whole) {
        return;
    }
    statement_.columns.spend(4);
    Need& known = asked_[{source.query, need.name}];
    if (merge(known, need)) {
        pending_columns_.emplace_back(source.query, known);
    }
}

void Usage::need_item(const Item& item, const Reason* reason) {
    if (is_needed(item)) {
        return;
    }
    state_of(item).kept_because = reason;
    const auto* union_all = queries_[item.block->query->id].union_all;
    const Block* const alone[] = {item.block};
    for (const Block* block : union_all != nullptr ? std::span(*union_all) : std::span(alone, 1)) {
        const Item& counterpart = block->items[&item - item.block->items.data()];
        state_of(counterpart).is_needed = true;
        pending_items_.push_back(&counterpart);
    }
}

void Usage::follow(const Reference& reference) {
    if (assumptions_.is_ignored && assumptions_.is_ignored(reference)) {
        return;
    }
    const std::vector<Candidate> stars = settling_stars(reference, statement_);
    const bool is_sure = reference.only() != nullptr && stars.empty();
    for (const Candidate& candidate : reference.candidates) {
        if (candidate.item != nullptr) {
            need_item(*candidate.item);
        } else {
            need_column(*candidate.source, {reference.name, reference.expr->token, is_sure});
        }
    }
    for (const Candidate& star : stars) {
        const bool star_has_it = star.presence >= Presence::listed && star.item->excluded.empty();
        need_item(*star.item);
        merge(through_star_[star.item][reference.name], {reference.name, reference.expr->token, star_has_it});
        need_column(*star.source, {reference.name, reference.expr->token, false});
    }
}

void Usage::drain() {
    const auto pop = [](auto& stack) {
        auto top = stack.back();
        stack.pop_back();
        return top;
    };
    while (true) {
        if (!pending_wholes_.empty()) {
            expand_whole(*pop(pending_wholes_));
        } else if (!pending_items_.empty()) {
            expand_item(*pop(pending_items_));
        } else if (!pending_columns_.empty()) {
            const Query* query = pending_columns_.back().first;
            expand_column(*query, pop(pending_columns_).second);
        } else {
            return;
        }
    }
}

void Usage::expand_whole(const Query& query) {
    for (const Query* branch : query.branches) {
        need_whole(*branch);
    }
    if (query.block == nullptr) {
        return;
    }
    for (const Item& item : query.block->items) {
        need_item(item);
    }
    for (const Item* star : query.block->stars) {
        statement_.columns.spend(query.block->sources.size() / 8);
        for (const Source* source : query.block->sources) {
            if (covers(*star, *source)) {
                need_whole(*source);
            }
        }
    }
}

void Usage::expand_column(const Query& query, Need need) {
    const Block* block = naming_block(query);
    if (block == nullptr) {
        return;
    }
    const std::vector<Candidate> providers = statement_.columns.providers(*block, need.name, need.is_sure);
    const auto is_first_item = [&](const Candidate& other) { return other.item == providers.front().item; };
    const bool has_one_item = std::ranges::all_of(providers, is_first_item);
    for (const Candidate& provider : providers) {
        need_item(*provider.item);
        if (provider.source == nullptr) {
            continue;
        }
        // A name that is sure to be read is not ambiguous, or the statement would not compile.
        const bool is_clear = need.is_sure || is_sole_owner(provider, need.name, statement_.columns);
        const bool star_has_it =
            (need.is_sure && has_one_item) || (provider.presence >= Presence::listed && is_clear);
        merge(through_star_[provider.item][need.name], {need.name, need.token, star_has_it});
        need_column(*provider.source, {need.name, need.token, need.is_sure && providers.size() == 1});
    }
}

void Usage::expand_item(const Item& item) {
    for (const Reference* reference : item.references) {
        follow(*reference);
    }
    // A column that EXCLUDE names must exist.
    const bool has_one_source = item.qualifier != nullptr || item.block->sources.size() == 1;
    for (const TokenIndex token : item.excluded) {
        for (const Source* source : item.block->sources) {
            if (covers(item, *source)) {
                need_column(*source, {statement_.tokens[token].name, token, has_one_source});
            }
        }
    }
}

}  // namespace firn::sql
