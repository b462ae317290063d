// A connection can break while it commits, and the writer then cannot tell whether it did.
#pragma once

#include "proxy/base/units.hpp"
#include "proxy/ledger/sql/database.hpp"
#include "proxy/ledger/stamp.hpp"

namespace firn::proxy::ledger {

/// Within a transaction: whether the change with this stamp is yet to be made. It counts as made from then
/// on.
inline bool is_first_attempt(Database& database, const Stamp& stamp) {
    return stamp.writer.empty() ||
           database.count_rows(
               "INSERT INTO writers VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE "
               "SET last_change = ?2, saved_at = ?3 WHERE writers.last_change < ?2 RETURNING 1",
               {stamp.writer, stamp.number, unix_millis()}) > 0;
}

}  // namespace firn::proxy::ledger
