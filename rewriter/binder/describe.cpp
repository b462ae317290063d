#include "rewriter/binder/describe.hpp"

#include <algorithm>

#include "rewriter/sql/functions.hpp"

namespace firn::sql {
namespace {

/// Names the item, and returns the name under which a reader might find it.
Name name_item(Item& item, const Tokens& tokens) {
    const Expr& expr = *item.expr;
    const Name column = expr.kind == ExprKind::column ? tokens[expr.token].name : nullptr;
    if (item.alias != nullptr) {
        item.name = item.alias;
        item.defines_alias = item.alias != column;
        return item.alias;
    }
    // `(a)`, NULL and CURRENT_DATE are probably named by their one word, but no proof may rest on that.
    item.name = expr.tokens == item.value ? column : nullptr;
    return column != nullptr || item.value.size() > 1 ? column : tokens[item.value.first].name;
}

bool groups_keys(const Expr& key) {
    return key.kind == ExprKind::row || key.calls("ROLLUP") || key.calls("CUBE") || key.calls("SETS");
}

/// `(1)`, `+1`, `?` and `ROLLUP (1, 2)` may or may not count items.
bool may_be_ordinal(const Expr& key, const Tokens& tokens) {
    if (groups_keys(key)) {
        return std::ranges::any_of(key.args, [&](const Expr* part) { return may_be_ordinal(*part, tokens); });
    }
    const bool is_wrapped_value =
        (key.kind == ExprKind::arithmetic || key.kind == ExprKind::other) && !key.args.empty();
    if (is_wrapped_value && !key.traits.ungrouped_column && !key.traits.aggregate) {
        return may_be_ordinal(*key.args.front(), tokens);
    }
    return key.kind == ExprKind::parameter ||
           (key.kind == ExprKind::literal && tokens[key.token].kind == TokenKind::number);
}

void describe_key(const Expr& key, Block& block, const Tokens& tokens) {
    if (!may_be_ordinal(key, tokens)) {
        return;
    }
    const bool is_bare_number = key.kind == ExprKind::literal && !tokens[key.token - 1].is("(");
    const auto position =
        static_cast<std::size_t>(is_bare_number ? tokens.integer(key.token).value_or(0) : 0);
    if (position >= 1 && position <= block.items.size() && !block.has_star()) {
        block.ordinals.push_back({key.token, &block.items[position - 1]});
    } else {
        block.has_fixed_positions = true;
    }
}

bool depends_on_row_order(const Expr& aggregate) {
    constexpr std::string_view names[] = {"ANY_VALUE",       "ARRAYAGG",         "ARRAY_AGG",
                                          "ARRAY_UNION_AGG", "ARRAY_UNIQUE_AGG", "LISTAGG",
                                          "MAX_BY",          "MIN_BY",           "MODE"};
    return std::ranges::find(names, aggregate.function->text) != std::end(names);
}

}  // namespace

void describe_block(Block& block, const Tokens& tokens) {
    block.items_by_name.reserve(block.items.size());
    for (std::uint32_t position = 0; position < block.items.size(); ++position) {
        Item& item = block.items[position];
        item.block = &block;
        if (item.is_star) {
            block.stars.push_back(&item);
            continue;
        }
        if (const Name name = name_item(item, tokens)) {
            block.items_by_name.emplace_back(name->folded, position);
        }
        block.has_unnamed_item |= item.name == nullptr;
    }
    std::ranges::sort(block.items_by_name);
    block.has_using = std::ranges::any_of(block.joins, &Join::is_using);
    block.has_natural_join = std::ranges::any_of(block.joins, &Join::is_natural);
    block.has_grouping_sets =
        std::ranges::any_of(block.group_by, [](const Expr* key) { return groups_keys(*key); });
}

void describe_keys(Block& block, const Tokens& tokens) {
    const Query& query = *block.query;
    for (const Exprs keys : {block.group_by, query.order_by}) {
        for (const Expr* key : keys) {
            describe_key(*key, block, tokens);
        }
    }
    // In `SELECT a.* FROM a, b ORDER BY id`, the star is what makes `id` unambiguous.
    const bool sorts_by_star = !query.order_by.empty() && block.sources.size() > 1 &&
                               std::ranges::any_of(block.stars, &Item::is_partial_star);
    block.has_fixed_positions |=
        query.orders_by_all || sorts_by_star || (block.groups_by_all && block.has_star());
}

Traits traits_of_call(const Expr& call) {
    Traits traits;
    const FunctionKind kind =
        call.function != nullptr ? function_kind(call.function->text) : FunctionKind::unknown;
    traits.unknown_call |= kind == FunctionKind::unknown;
    traits.unstable |= kind == FunctionKind::unstable_scalar;
    traits.side_effect |= kind == FunctionKind::side_effect;
    if (call.window != nullptr) {
        traits.window = true;
        traits.unstable = true;  // Ties may fall either way.
    } else if (kind == FunctionKind::aggregate) {
        traits.aggregate = true;
        traits.unstable |= depends_on_row_order(call);
    }
    return traits;
}

}  // namespace firn::sql
