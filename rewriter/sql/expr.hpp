// Expressions, as far as rules need to tell them apart.
#pragma once

#include <cstdint>
#include <span>

#include "rewriter/sql/tokens.hpp"

namespace firn::sql {

struct Query;
struct Reference;

enum class ExprKind : std::uint8_t {
    column,
    literal,    ///< A number, string, NULL, TRUE, FALSE, interval or date part; or a list of literals.
    parameter,  ///< A bind or a session variable.
    function,
    cast,  ///< `token` is the type's first word.
    path,  ///< `v:a.b[i]`: the value, then any subscripts.
    subquery,
    exists,
    conjunction,
    disjunction,
    negation,
    arithmetic,  ///< A run of + - * / %, in one flat node.
    comparison,
    between,
    in_list,  ///< The tested value, then the list.
    is_null,
    is_not_null,
    searched_case,  ///< Condition, result, condition, result, ..., and perhaps an ELSE.
    row,            ///< `(a, b)`.
    opaque,         ///< Something that firn cannot see into.
    other,          ///< Any other operator.
};

enum class Comparison : std::uint8_t { equal, null_safe_equal, not_equal, less, at_most, greater, at_least };

/// What an expression holds at any depth, subqueries aside.
struct Traits {
    bool aggregate : 1 = false;
    bool unknown_call : 1 = false;  ///< It might be an aggregate, be unstable, or both.
    bool window : 1 = false;
    bool unstable : 1 = false;  ///< Two evaluations may differ.
    bool side_effect : 1 = false;
    bool subquery : 1 = false;
    bool ungrouped_column : 1 = false;  ///< A column outside any aggregate.

    void add(Traits other) {
        aggregate |= other.aggregate;
        unknown_call |= other.unknown_call;
        window |= other.window;
        unstable |= other.unstable;
        side_effect |= other.side_effect;
        subquery |= other.subquery;
        ungrouped_column |= other.ungrouped_column;
    }

    bool is_stable() const { return !unknown_call && !unstable && !side_effect && !subquery; }
};

struct Expr;
using Exprs = std::span<Expr*>;

struct Window {
    Exprs partition_by;
    Exprs order_by;
    TokenIndex last_key_token = 0;  ///< The last token of PARTITION BY.
};

struct Expr {
    ExprKind kind = ExprKind::other;
    Comparison comparison = Comparison::equal;
    /// A word that is a column only if one has its name: a lambda's parameter, or perhaps a date part.
    bool may_be_keyword = false;
    Traits traits;  ///< Set by the binder.
    /// The name of a column or function, or the literal itself.
    TokenIndex token = 0;
    /// From its first name or literal to its last. Exact for a column, without any brackets around it.
    Range tokens;
    Exprs args;
    Name function = nullptr;  ///< Null for a function whose name is qualified or quoted.
    Window* window = nullptr;
    Query* query = nullptr;
    Reference* reference = nullptr;  ///< Of a column; set by the binder.

    bool calls(std::string_view name) const { return function != nullptr && function->text == name; }
};

/// Calls `visit` on each direct part of `expr`: its arguments and its window's keys.
template <typename Visit>
void for_each_child(const Expr& expr, Visit&& visit) {
    for (Expr* arg : expr.args) {
        visit(*arg);
    }
    if (expr.window != nullptr) {
        for (const Exprs keys : {expr.window->partition_by, expr.window->order_by}) {
            for (Expr* key : keys) {
                visit(*key);
            }
        }
    }
}

/// Calls `visit` on `expr` and all its parts at any depth, but does not enter subqueries.
template <typename Visit>
void for_each_part(const Expr& expr, Visit&& visit) {
    visit(expr);
    for_each_child(expr, [&](const Expr& child) { for_each_part(child, visit); });
}

/// Calls `visit` on each top-level AND term of `condition`, which may be null.
template <typename Visit>
void for_each_term(const Expr* condition, Visit&& visit) {
    if (condition == nullptr) {
        return;
    }
    if (condition->kind != ExprKind::conjunction) {
        visit(*condition);
        return;
    }
    for (const Expr* term : condition->args) {
        for_each_term(term, visit);
    }
}

}  // namespace firn::sql
