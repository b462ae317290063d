// The type of an expression, where the text and the catalog give it away.
#pragma once

#include "rewriter/binder/statement.hpp"
#include "rewriter/catalog/types.hpp"

namespace firn::sql {

catalog::Type type_of(const Statement& statement, const Expr& expr);

/// The type of a column that `source` is known to have.
catalog::Type type_of(const Statement& statement, const Source& source, Name column);

/// Whether values of `key` that differ stay different when compared with `other`. They may not: text is
/// converted to match a number or a date, and a collation may ignore case.
bool compares_exactly(const Statement& statement, const catalog::Type& key, const Expr& other);

}  // namespace firn::sql
