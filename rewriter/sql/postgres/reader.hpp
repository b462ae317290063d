// Walks libpg_query's nodes. It builds firn's expressions from them, and puts the client's names back
// into them for the fingerprint.
#pragma once

#include <vector>

#include "rewriter/sql/bridge.hpp"
#include "rewriter/sql/tree.hpp"
// PostgreSQL's macros would disturb any header after this one.
#include "rewriter/sql/postgres/nodes.hpp"

namespace firn::sql {

class NodeReader {
public:
    NodeReader(const Tokens& tokens, Tree& tree) : tokens_(tokens), tree_(tree) {}

    void read_select(SelectStmt& select);

private:
    struct Decoded {
        Placeholder kind;
        std::uint32_t index;
    };
    static Decoded decode(const char* placeholder);
    static char* text_of(Name name);

    // read_queries.cpp
    void read_block(SelectStmt& select, Block& block);
    void read_from(void* node, Block* block, std::size_t& next_join);
    void read_relation(void* node);

    // read_expressions.cpp
    Expr* read(void* node);
    Exprs read_all(std::span<const ListCell> nodes);
    void push(void* node);
    void push_all(const List* nodes);
    Exprs take_pushed(std::size_t first);
    void read_node(void* node, Expr& expr);
    void read_value(const ParamRef& value, Expr& expr) const;
    void read_column(ColumnRef& column, Expr& expr) const;
    void read_call(FuncCall& call, Expr& expr);
    void read_operator(A_Expr& operation, Expr& expr);
    void read_case(CaseExpr& choice, Expr& expr);
    TokenIndex restore_name(void* string_node) const;

    const Tokens& tokens_;
    Tree& tree_;
    std::vector<Expr*> pushed_;  ///< The arguments read so far, of every expression being read.
    int depth_ = 0;
};

}  // namespace firn::sql
