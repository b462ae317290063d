// The bridge from Snowflake's SQL to PostgreSQL's.
//
// libpg_query rejects much of Snowflake's syntax, misreads some, and records only where nodes start. So the
// bridge walks the tokens, notes the exact span of each query, clause, item and source in the tree, and
// writes an equivalent PostgreSQL text. That text is only ever parsed, never sent. It holds none of the
// client's names or literals, only placeholders that lead back to them:
//
//     SELECT top 3 o.id, v:a::int n FROM db.s.orders o QUALIFY rank() OVER (ORDER BY id) = 1
//     SELECT $0, c3.c5, p9(c7)::t11 FROM s0 WINDOW w AS (PARTITION BY f21() OVER (ORDER BY c28) = $31)
#pragma once

#include <string>

#include "rewriter/sql/tree.hpp"

namespace firn::sql {

/// The first character of a placeholder. A token's index follows it, unless said otherwise.
enum class Placeholder : char {
    /// A literal or a bind. One more heads a select list with the block's id, heads an ORDER BY with the
    /// query's, and ends a PARTITION BY with its last token.
    value = '$',
    column = 'c',
    column_or_keyword = 'k',
    function = 'f',
    path = 'p',
    type = 't',
    collection = 'l',  ///< An array, an object, VALUES or a USING list.
    opaque = 'o',
    subquery = 'q',  ///< A query's id follows.
    exists = 'e',    ///< A query's id follows.
    source = 's',    ///< The source's position in the tree follows.
    cte = 'w',       ///< A CTE's id follows.
};

/// Lays out `tree` for the query in `range`, and returns the PostgreSQL text. Throws Error.
std::string lower(const Tokens& tokens, Range range, Tree& tree);

}  // namespace firn::sql
