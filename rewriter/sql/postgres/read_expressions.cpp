#include <algorithm>
#include <optional>

#include "rewriter/sql/limits.hpp"
// PostgreSQL's macros would disturb any header after this one.
#include "rewriter/sql/postgres/reader.hpp"

namespace firn::sql {
namespace {

std::string_view operator_name(const A_Expr& operation) {
    return as<String>(cells(operation.name).front().ptr_value).sval;
}

std::optional<Comparison> comparison_of(const A_Expr& operation) {
    if (operation.kind == AEXPR_NOT_DISTINCT) {
        return Comparison::null_safe_equal;
    }
    if (operation.kind != AEXPR_OP) {
        return std::nullopt;
    }
    constexpr std::pair<std::string_view, Comparison> operators[] = {
        {"=", Comparison::equal},    {"<>", Comparison::not_equal}, {"<", Comparison::less},
        {"<=", Comparison::at_most}, {">", Comparison::greater},    {">=", Comparison::at_least},
    };
    const std::string_view name = operator_name(operation);
    for (const auto& [spelling, comparison] : operators) {
        if (name == spelling) {
            return comparison;
        }
    }
    return std::nullopt;
}

/// Any operator but a comparison.
bool is_chained(void* node) {
    if (node == nullptr || !IsA(node, A_Expr)) {
        return false;
    }
    return as<A_Expr>(node).kind == AEXPR_OP && !comparison_of(as<A_Expr>(node));
}

void cover(Range& range, Range part) {
    if (range.empty()) {
        range = part;
    } else if (!part.empty()) {
        range = {std::min(range.first, part.first), std::max(range.end, part.end)};
    }
}

}  // namespace

Expr* NodeReader::read(void* node) {
    if (node == nullptr) {
        return nullptr;
    }
    if (++depth_ > limits::expression_depth) {
        throw Error("an expression is more than 600 levels deep", 0);
    }
    Expr& expr = *tree_.make<Expr>();
    const std::size_t first_arg = pushed_.size();
    read_node(IsA(node, SortBy) ? as<SortBy>(node).node : node, expr);
    expr.args = take_pushed(first_arg);
    for_each_child(expr, [&](const Expr& child) { cover(expr.tokens, child.tokens); });
    --depth_;
    return &expr;
}

void NodeReader::push(void* node) {
    if (node != nullptr) {
        Expr* expr = read(node);
        pushed_.push_back(expr);
    }
}

void NodeReader::push_all(const List* nodes) {
    for (const ListCell& cell : cells(nodes)) {
        push(cell.ptr_value);
    }
}

Exprs NodeReader::take_pushed(std::size_t first) {
    if (first == pushed_.size()) {
        return {};
    }
    const Exprs taken = tree_.copy(std::span<Expr* const>(pushed_).subspan(first));
    pushed_.resize(first);
    return taken;
}

Exprs NodeReader::read_all(std::span<const ListCell> nodes) {
    const std::size_t first = pushed_.size();
    for (const ListCell& cell : nodes) {
        push(cell.ptr_value);
    }
    return take_pushed(first);
}

void NodeReader::read_node(void* node, Expr& expr) {
    switch (nodeTag(node)) {
        case T_ParamRef:
            return read_value(as<ParamRef>(node), expr);
        case T_ColumnRef:
            return read_column(as<ColumnRef>(node), expr);
        case T_FuncCall:
            return read_call(as<FuncCall>(node), expr);
        case T_A_Expr:
            return read_operator(as<A_Expr>(node), expr);
        case T_CaseExpr:
            return read_case(as<CaseExpr>(node), expr);
        case T_BoolExpr: {
            const BoolExprType type = as<BoolExpr>(node).boolop;
            expr.kind = type == AND_EXPR  ? ExprKind::conjunction
                        : type == OR_EXPR ? ExprKind::disjunction
                                          : ExprKind::negation;
            return push_all(as<BoolExpr>(node).args);
        }
        case T_NullTest:
            expr.kind =
                as<NullTest>(node).nulltesttype == IS_NULL ? ExprKind::is_null : ExprKind::is_not_null;
            return push(as<NullTest>(node).arg);
        case T_BooleanTest:
            return push(as<BooleanTest>(node).arg);
        case T_TypeCast:
            expr.kind = ExprKind::cast;
            expr.token = restore_name(cells(as<TypeCast>(node).typeName->names).front().ptr_value);
            expr.tokens = Range::of(expr.token);
            return push(as<TypeCast>(node).arg);
        case T_RowExpr:
            expr.kind = ExprKind::row;
            return push_all(as<RowExpr>(node).args);
        default:
            throw Error("libpg_query returned a node that the bridge never writes", 0);
    }
}

/// Replaces a placeholder by the name that it stands for, and returns that name's token.
TokenIndex NodeReader::restore_name(void* string_node) const {
    char*& text = as<String>(string_node).sval;
    const TokenIndex token = decode(text).index;
    text = text_of(tokens_[token].name);
    return token;
}

void NodeReader::read_value(const ParamRef& value, Expr& expr) const {
    expr.kind = ExprKind::literal;
    expr.token = static_cast<TokenIndex>(value.number);
    if (expr.token == 0) {
        return;  // Filler, with no token of its own.
    }
    const Token& token = tokens_[expr.token];
    expr.tokens = {expr.token, token.is(":") ? expr.token + 2 : tokens_.skip(expr.token)};
    if (token.kind == TokenKind::variable || token.is(":") || tokens_.has_bind(expr.tokens)) {
        expr.kind = ExprKind::parameter;
    }
}

void NodeReader::read_column(ColumnRef& column, Expr& expr) const {
    expr.kind = ExprKind::column;
    for (const ListCell& part : cells(column.fields)) {
        if (IsA(part.ptr_value, String)) {
            expr.may_be_keyword =
                decode(as<String>(part.ptr_value).sval).kind == Placeholder::column_or_keyword;
            expr.token = restore_name(part.ptr_value);
            cover(expr.tokens, Range::of(expr.token));
        }
    }
}

void NodeReader::read_call(FuncCall& call, Expr& expr) {
    void* name = cells(call.funcname).front().ptr_value;
    const auto [kind, index] = decode(as<String>(name).sval);
    if (kind == Placeholder::subquery || kind == Placeholder::exists) {
        as<String>(name).sval = const_cast<char*>(kind == Placeholder::exists ? "exists" : "");
        expr.kind = kind == Placeholder::exists ? ExprKind::exists : ExprKind::subquery;
        expr.query = &tree_.queries[index];
        expr.tokens = expr.query->tokens;
        read_select(as<SelectStmt>(as<SubLink>(cells(call.args).front().ptr_value).subselect));
        return;
    }
    expr.token = restore_name(name);
    expr.tokens = Range::of(expr.token);
    if (kind == Placeholder::function) {
        expr.kind = ExprKind::function;
        const bool is_qualified = tokens_[index - 1].is_any({".", "!"});
        expr.function =
            tokens_[index].kind == TokenKind::word && !is_qualified ? tokens_[index].name : nullptr;
    } else if (kind == Placeholder::path) {
        expr.kind = ExprKind::path;
    } else if (kind == Placeholder::opaque) {
        expr.kind = ExprKind::opaque;
    }
    push_all(call.args);
    push_all(call.agg_order);
    push(call.agg_filter);
    if (call.over != nullptr) {
        expr.window = tree_.make<Window>();
        if (const auto keys = cells(call.over->partitionClause); !keys.empty()) {
            expr.window->partition_by = read_all(keys.first(keys.size() - 1));
            expr.window->last_key_token = static_cast<TokenIndex>(as<ParamRef>(keys.back().ptr_value).number);
        }
        expr.window->order_by = read_all(cells(call.over->orderClause));
    }
}

void NodeReader::read_operator(A_Expr& operation, Expr& expr) {
    if (is_chained(&operation)) {
        // `a + b + c + ...` is as deep as it is long, so it is read by a loop into one flat node.
        std::vector<void*> operands;
        void* node = &operation;
        expr.kind = ExprKind::arithmetic;
        for (; is_chained(node); node = as<A_Expr>(node).lexpr) {
            operands.push_back(as<A_Expr>(node).rexpr);
            if (operator_name(as<A_Expr>(node)).find_first_of("+-*/%") != 0) {
                expr.kind = ExprKind::other;
            }
        }
        push(node);
        std::for_each(operands.rbegin(), operands.rend(), [&](void* operand) { push(operand); });
        return;
    }
    if (const auto comparison = comparison_of(operation)) {
        expr.kind = ExprKind::comparison;
        expr.comparison = *comparison;
    } else if (operation.kind == AEXPR_BETWEEN) {
        expr.kind = ExprKind::between;
    } else if (operation.kind == AEXPR_IN && operator_name(operation) == "=") {
        expr.kind = ExprKind::in_list;
    }
    push(operation.lexpr);
    if (IsA(operation.rexpr, List)) {
        push_all(&as<List>(operation.rexpr));
    } else {
        push(operation.rexpr);
    }
}

void NodeReader::read_case(CaseExpr& choice, Expr& expr) {
    expr.kind = choice.arg == nullptr ? ExprKind::searched_case : ExprKind::other;
    push(choice.arg);
    for (const ListCell& cell : cells(choice.args)) {
        push(as<CaseWhen>(cell.ptr_value).expr);
        push(as<CaseWhen>(cell.ptr_value).result);
    }
    push(choice.defresult);
}

}  // namespace firn::sql
