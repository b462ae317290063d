// Bare names that two sources of one block may both have.
#pragma once

#include <vector>

#include "rewriter/binder/statement.hpp"

namespace firn::sql {

/// Only a listed table is taken to lack a name. If it has it after all, the rewrite fails to compile,
/// whereas a subquery could lose the column to pruning and leave the name to another source.
bool may_own(const Source& source, Presence presence);

/// Whether `name`, written in place of `provider`'s star, would not be ambiguous.
bool is_sole_owner(const Candidate& provider, Name name, const Columns& columns);

/// In `SELECT a.* FROM a, b WHERE id = 1`, Snowflake may take `id` from the star if both sources have it.
/// Returns each star that may so decide what `reference` means, with its source.
std::vector<Candidate> settling_stars(const Reference& reference, const Statement& statement);

}  // namespace firn::sql
