// The check on every rule's output. It shares no reasoning with the rules, so a rule's mistake has to get
// past it too before it can reach a warehouse.
#pragma once

#include <vector>

#include "rewriter/analysis/reason.hpp"
#include "rewriter/binder/statement.hpp"
#include "rewriter/rules/edits.hpp"

namespace firn::driver {

/// For each token of the new text, the token of the old text that it is a copy of, or `no_origin`.
using Origins = std::vector<sql::TokenIndex>;
constexpr sql::TokenIndex no_origin = ~sql::TokenIndex{0};

Origins trace_origins(const sql::Tokens& before, const sql::Tokens& after, const rewriting::Edited& edited);

/// How `after` differs from `before` in its output columns, its binds, or the meaning of a name. Else null.
const Reason* find_difference(const sql::Statement& before, const sql::Statement& after,
                              const Origins& origins);

}  // namespace firn::driver
