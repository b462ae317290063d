// The typed tree of one query. The bridge lays out the nodes and their spans, libpg_query's parse fills in
// the expressions, and the binder adds what each name means.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory_resource>
#include <utility>
#include <vector>

#include "rewriter/sql/expr.hpp"

namespace firn::catalog {
struct Table;
}

namespace firn::sql {

struct Block;
struct Cte;
struct CteScope;

/// Positions in a list, sorted by folded name.
using NameIndex = std::vector<std::pair<Name, std::uint32_t>>;

/// One entry of a select list.
struct Item {
    Range tokens;
    Range value;           ///< Without the alias.
    Expr* expr = nullptr;  ///< Null for a star.
    Name alias = nullptr;
    bool is_star = false;
    Name qualifier = nullptr;          ///< The `t` of `t.*`.
    std::vector<TokenIndex> excluded;  ///< The names in `* EXCLUDE (...)`.

    // Set by the binder.
    Block* block = nullptr;
    Name name = nullptr;  ///< Of its column. Null if Snowflake names it after its text.
    std::vector<const Reference*> references;

    /// Whether it gives a new name to something, unlike `a`, `t.a` and `a AS a`.
    bool defines_alias = false;
    /// It holds, perhaps in a subquery, an aggregate that may belong to its own SELECT or to another.
    bool has_doubtful_aggregate = false;

    /// A star that may leave out some of the block's columns.
    bool is_partial_star() const { return qualifier != nullptr || !excluded.empty(); }
    bool surely_aggregates() const { return !is_star && expr->traits.aggregate && !has_doubtful_aggregate; }
};

enum class SourceKind : std::uint8_t {
    table,
    cte,
    subquery,
    function,  ///< A table function or VALUES.
    dynamic,   ///< IDENTIFIER(...), TABLE('...'), TO_QUERY and its kin: it may name any table or CTE.
    unknown,   ///< A stage, a recursive reference, or a name that several CTEs may own.
};

/// One relation in a FROM clause.
struct Source {
    SourceKind kind = SourceKind::unknown;
    Range tokens;
    Range name_tokens;
    /// Database, schema and name, as far as they are written. `db..t` has a null schema.
    std::vector<Name> path;
    Name name = nullptr;        ///< By which the block knows it: its alias, or else its own name.
    TokenIndex name_token = 0;  ///< Where that stands; for a source with no name, its first token.
    bool has_alias = false;
    Range column_list;  ///< The brackets of `t (a, b)`.
    bool is_lateral = false;
    Range modifier_arguments;      ///< From the first bracket of AT, BEFORE, CHANGES or SAMPLE to the last.
    bool travels_in_time = false;  ///< Any of those but SAMPLE.
    bool is_optional = false;      ///< An outer join may fill its columns with NULL.
    Query* query = nullptr;        ///< Of a subquery; the binder also sets it for a CTE.
    Expr* call = nullptr;

    // Set by the binder.
    Block* block = nullptr;
    Cte* cte = nullptr;
    const catalog::Table* table = nullptr;
    const CteScope* visible_ctes = nullptr;

    bool has_modifier() const { return !modifier_arguments.empty(); }
};

/// Some neighbouring sources of a block, by position.
struct SourceRange {
    std::uint32_t first = 0;
    std::uint32_t end = 0;

    bool contains(std::uint32_t position) const { return first <= position && position < end; }
};

enum class JoinKind : std::uint8_t { inner, left, right, full, cross, asof };

struct Join {
    JoinKind kind = JoinKind::inner;
    bool is_natural = false;
    bool is_using = false;  ///< The condition's arguments are then the shared columns.
    Range tokens;           ///< From its first keyword to the end of its condition.
    SourceRange left;
    SourceRange right;
    Expr* condition = nullptr;
};

struct Clause {
    Range tokens;  ///< With its keyword. Empty if the clause is absent.
    Expr* condition = nullptr;
};

/// A GROUP BY or ORDER BY key that counts select items from 1.
struct Ordinal {
    TokenIndex token = 0;
    const Item* item = nullptr;
};

/// One SELECT, from that keyword to the end of QUALIFY.
struct Block {
    std::uint32_t id = 0;
    Range tokens;
    bool is_distinct = false;
    bool has_top = false;
    std::vector<Item> items;
    std::vector<Source*> sources;
    std::vector<Join> joins;
    Clause where;
    Exprs group_by;
    bool groups_by_all = false;
    Clause having;
    Clause qualify;
    Query* query = nullptr;
    /// Text such as PIVOT (...) or HASH(*), which may read any column or alias without naming it.
    std::vector<Range> opaque_parts;

    // Set by the binder.
    bool is_opaque = false;  ///< It has an opaque part or a name that nothing owns, or a subquery in it has.
    std::vector<const Item*> stars;
    bool has_using = false;
    bool has_natural_join = false;
    bool has_grouping_sets = false;
    bool has_unnamed_item = false;
    /// Something counts its items, in a way that firn cannot renumber.
    bool has_fixed_positions = false;
    std::vector<Ordinal> ordinals;
    NameIndex items_by_name;
    std::vector<const Reference*> clause_references;  ///< Those outside the select list.
    bool has_untraced_star = false;                   ///< Past limits::star_depth.

    bool has_star() const { return !stars.empty(); }
    bool may_be_grouped() const {
        const auto may_aggregate = [](const Item& item) {
            return !item.is_star && (item.expr->traits.aggregate || item.expr->traits.unknown_call);
        };
        return !group_by.empty() || groups_by_all || std::ranges::any_of(items, may_aggregate);
    }
    /// An item with no alias is named after its text, which only a quoted name can spell. An opaque one,
    /// such as IDENTIFIER('a'), may have any name.
    bool unnamed_item_may_be(Name name) const {
        return has_unnamed_item && (!opaque_parts.empty() || !is_plain_word(name->text));
    }
};

struct Cte {
    std::uint32_t id = 0;
    Name name = nullptr;
    TokenIndex name_token = 0;
    Range tokens;
    Range column_list;
    Range body;  ///< With its brackets.
    Query* query = nullptr;

    // Set by the binder.
    Query* owner = nullptr;
    std::vector<Source*> readers;
    bool is_recursive = false;
    /// It reads a table of its own name, which a UNION in it would make a recursion.
    bool reads_its_namesake = false;
    bool has_hidden_readers = false;  ///< Something other than `readers` may read it.
};

enum class QueryRole : std::uint8_t { result, cte, derived_table, branch, expression, exists };

/// `WITH ... body ORDER BY ... LIMIT ...`. The body is a block or branches; with neither, it is opaque.
struct Query {
    std::uint32_t id = 0;
    Range tokens;
    Range with;  ///< From WITH to the end of the last CTE.
    bool says_recursive = false;
    std::vector<Cte*> ctes;
    Block* block = nullptr;
    std::vector<Query*> branches;
    bool is_union_all = true;  ///< Every set operator between the branches is UNION ALL.
    bool matches_by_name = false;
    Exprs order_by;
    bool orders_by_all = false;
    bool has_limit = false;

    // Set by the binder.
    QueryRole role = QueryRole::result;
    Query* parent = nullptr;       ///< The query in whose text it stands.
    Cte* enclosing_cte = nullptr;  ///< The innermost CTE in whose body it stands.
    int depth = 0;
    /// The nearest block whose columns it can name, if it is a subquery in an expression or lateral.
    const Block* outer_block = nullptr;
    /// Its text must not change: it names the column of an item with no alias, or a key may repeat it.
    bool is_frozen = false;
    NameIndex ctes_by_name;
    int star_depth = 0;  ///< How many `SELECT *` lie on top of each other here.
};

/// Owns the nodes. They never move, so they can point at each other.
struct Tree {
    std::deque<Query> queries;
    std::deque<Block> blocks;
    std::deque<Source> sources;
    std::deque<Cte> ctes;
    Query* root = nullptr;
    /// Syntax that the bridge did not know, and made opaque.
    std::vector<Error> unrecognised;
    /// For expressions and other small nodes that need no destructor.
    std::pmr::monotonic_buffer_resource arena{16 << 10};

    template <typename Node>
    Node* make(Node node = {}) {
        return new (arena.allocate(sizeof(Node), alignof(Node))) Node(node);
    }

    template <typename Node>
    std::span<Node> copy(std::span<const Node> nodes) {
        auto* kept = static_cast<Node*>(arena.allocate(nodes.size_bytes() + 1, alignof(Node)));
        std::uninitialized_copy(nodes.begin(), nodes.end(), kept);
        return {kept, nodes.size()};
    }
};

}  // namespace firn::sql
