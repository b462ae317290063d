#include <charconv>

#include "rewriter/sql/postgres/reader.hpp"

namespace firn::sql {
namespace {

/// The id that the bridge wrote at the head of a select list or an ORDER BY.
std::size_t leading_id(void* value) {
    return static_cast<std::size_t>(as<ParamRef>(value).number);
}

}  // namespace

NodeReader::Decoded NodeReader::decode(const char* placeholder) {
    const std::string_view digits(placeholder + 1);
    Decoded decoded{static_cast<Placeholder>(placeholder[0]), 0};
    std::from_chars(digits.data(), digits.data() + digits.size(), decoded.index);
    return decoded;
}

char* NodeReader::text_of(Name name) {
    // libpg_query only reads it.
    return const_cast<char*>(name == nullptr ? "" : name->text.data());
}

void NodeReader::read_select(SelectStmt& select) {
    if (select.withClause != nullptr) {
        for (const ListCell& cell : cells(select.withClause->ctes)) {
            auto& cte = as<CommonTableExpr>(cell.ptr_value);
            cte.ctename = text_of(tree_.ctes[decode(cte.ctename).index].name);
            read_select(as<SelectStmt>(cte.ctequery));
        }
    }
    if (select.op != SETOP_NONE) {
        read_select(*select.larg);
        read_select(*select.rarg);
    }
    Block* block = nullptr;
    if (select.targetList != nullptr) {
        block = &tree_.blocks[leading_id(as<ResTarget>(cells(select.targetList).front().ptr_value).val)];
        read_block(select, *block);
    }
    std::size_t next_join = 0;
    for (const ListCell& cell : cells(select.fromClause)) {
        read_from(cell.ptr_value, block, next_join);
    }
    if (const auto keys = cells(select.sortClause); !keys.empty()) {
        Query& query = tree_.queries[leading_id(as<SortBy>(keys.front().ptr_value).node)];
        query.order_by = read_all(keys.subspan(1));
    }
}

void NodeReader::read_block(SelectStmt& select, Block& block) {
    const auto targets = cells(select.targetList).subspan(1);
    for (std::size_t i = 0; i < targets.size(); ++i) {
        Expr* value = read(as<ResTarget>(targets[i].ptr_value).val);
        block.items[i].expr = block.items[i].is_star ? nullptr : value;
    }
    block.where.condition = read(select.whereClause);
    if (!block.groups_by_all) {
        block.group_by = read_all(cells(select.groupClause));
    }
    block.having.condition = read(select.havingClause);
    if (select.windowClause != nullptr) {
        const auto& qualify = as<WindowDef>(cells(select.windowClause).front().ptr_value);
        block.qualify.condition = read(cells(qualify.partitionClause).front().ptr_value);
    }
}

/// Visits joins in the order in which their conditions are written, which is the bridge's order too.
void NodeReader::read_from(void* node, Block* block, std::size_t& next_join) {
    std::vector<JoinExpr*> chain;
    for (; IsA(node, JoinExpr); node = chain.back()->larg) {
        chain.push_back(&as<JoinExpr>(node));
    }
    read_relation(node);
    for (auto join = chain.rbegin(); join != chain.rend(); ++join) {
        read_from((*join)->rarg, block, next_join);
        block->joins[next_join++].condition = IsA((*join)->quals, A_Const) ? nullptr : read((*join)->quals);
    }
}

void NodeReader::read_relation(void* node) {
    if (IsA(node, RangeSubselect)) {
        read_select(as<SelectStmt>(as<RangeSubselect>(node).subquery));
    } else if (IsA(node, RangeFunction)) {
        // The call is wrapped in one that carries the source's position.
        auto& call_and_columns = as<List>(cells(as<RangeFunction>(node).functions).front().ptr_value);
        auto& wrapper = as<FuncCall>(cells(&call_and_columns).front().ptr_value);
        char*& name = as<String>(cells(wrapper.funcname).front().ptr_value).sval;
        tree_.sources[decode(name).index].call = read(cells(wrapper.args).front().ptr_value);
        name = text_of(nullptr);
    } else {
        auto& table = as<RangeVar>(node);
        const std::vector<Name>& path = tree_.sources[decode(table.relname).index].path;
        table.relname = text_of(path.empty() ? nullptr : path.back());
        table.schemaname = path.size() >= 2 ? text_of(path[path.size() - 2]) : nullptr;
        table.catalogname = path.size() == 3 ? text_of(path.front()) : nullptr;
    }
}

}  // namespace firn::sql
