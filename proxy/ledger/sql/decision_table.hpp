// Decisions are nearly all that the ledger writes, so each database stores them in the way that suits it.
#pragma once

#include "proxy/ledger/sql/database.hpp"
#include "proxy/ledger/store.hpp"

namespace firn::proxy::ledger {

/// Few enough that the writes waiting behind them are not held up for long.
constexpr std::int64_t rows_per_prune = 5000;

/// `sql` gives at most one row: a decision's own record, and that of its treatment.
inline std::optional<Decision> read_decision(Database& database, const char* sql, Database::Values values) {
    std::optional<Decision> found;
    database.run(sql, values,
                 [&](const Database::Row& row) { found = decision_from_json(row.text(0), row.text(1)); });
    return found;
}

/// A decision's row names its treatment, which the store writes and prunes.
class DecisionTable {
public:
    virtual ~DecisionTable() = default;

    /// This table's part of the migration to `version`. May be empty.
    virtual std::string migration(std::int64_t version) const = 0;

    // These two are called inside a transaction.

    virtual void write(const Batch::Decisions& decisions) = 0;
    /// Deletes some of what is past retention. Returns whether more may be left.
    virtual bool prune(const Retention& retention) = 0;

    virtual std::optional<Decision> by_key(const std::string& key) = 0;
    /// Also finds it by the query id of a rewrite that did not compile, and by its other ids.
    virtual std::optional<Decision> by_query_id(const std::string& query_id) = 0;
    /// The newest first.
    virtual void latest(std::int64_t limit, const std::function<void(const Decision&)>& visit) = 0;
};

}  // namespace firn::proxy::ledger
