#include "proxy/ledger/postgres/connection.hpp"
#include "proxy/ledger/sql/decision_table.hpp"

namespace firn::proxy::ledger::postgres {
namespace {

constexpr const char* version_1 = R"(
    CREATE TABLE decisions (
        id BIGINT PRIMARY KEY, key TEXT NOT NULL UNIQUE, query_id TEXT, rewrite_query_id TEXT,
        started_at BIGINT NOT NULL, outcome TEXT NOT NULL, treatment BIGINT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX decisions_by_query ON decisions (query_id) WHERE query_id IS NOT NULL;
    CREATE INDEX decisions_by_rewrite ON decisions (rewrite_query_id) WHERE rewrite_query_id IS NOT NULL;
    CREATE INDEX decisions_by_time ON decisions (started_at);

    CREATE TABLE other_ids (id TEXT PRIMARY KEY, decision_key TEXT NOT NULL, started_at BIGINT NOT NULL);
    CREATE INDEX other_ids_by_time ON other_ids (started_at);
)";

/// libpq holds a whole result in memory.
constexpr std::int64_t rows_per_page = 2000;

class Decisions final : public DecisionTable {
public:
    explicit Decisions(Database& database) : database_(database) {}

    std::string migration(std::int64_t version) const override { return version == 1 ? version_1 : ""; }

    void write(const Batch::Decisions& decisions) override {
        for (const DecisionChange& change : decisions) {
            const OccurrenceText& decision = change.occurrence;
            // Ids have no gaps, as a sequence's would after each conflict, so that `prune` can count by them.
            // A replica that lost sight of a statement does not overwrite the end that another one saw.
            database_.run(
                "INSERT INTO decisions VALUES ((SELECT coalesce(max(id), 0) + 1 FROM decisions), "
                "?1, nullif(?2, ''), nullif(?3, ''), ?4, ?5, ?6, ?7) ON CONFLICT (key) DO UPDATE SET "
                "query_id = excluded.query_id, rewrite_query_id = excluded.rewrite_query_id, "
                "outcome = ?5, treatment = ?6, record = ?7 "
                "WHERE ?5 IN ('succeeded', 'failed') OR decisions.outcome NOT IN ('succeeded', 'failed') "
                "OR excluded.query_id <> decisions.query_id",
                {decision.key(), decision.query_id(), decision.rewrite_query_id, decision.started_at,
                 to_string(decision.outcome), change.treatment->id, decision.stored()});
            for (const std::string& id : decision.other_ids) {
                database_.run(
                    "INSERT INTO other_ids VALUES (?1, ?2, ?3) "
                    "ON CONFLICT (id) DO UPDATE SET decision_key = ?2, started_at = ?3",
                    {id, decision.key(), decision.started_at});
            }
        }
    }

    bool prune(const Retention& retention) override {
        std::int64_t deleted = database_.count_rows(
            "DELETE FROM other_ids WHERE id = ANY (ARRAY(SELECT id FROM other_ids WHERE started_at < ?1 "
            "ORDER BY started_at LIMIT ?2)) RETURNING 1",
            {retention.keep_since, rows_per_prune});
        deleted += database_.count_rows(
            "DELETE FROM decisions WHERE id = ANY (ARRAY(SELECT id FROM decisions WHERE started_at < ?1 "
            "ORDER BY started_at LIMIT ?2)) RETURNING 1",
            {retention.keep_since, rows_per_prune});
        deleted += database_.count_rows(
            "DELETE FROM decisions WHERE id = ANY (ARRAY(SELECT id FROM decisions "
            "WHERE id <= (SELECT max(id) FROM decisions) - ?1 ORDER BY id LIMIT ?2)) RETURNING 1",
            {retention.max_decisions, rows_per_prune});
        return deleted >= rows_per_prune;
    }

    std::optional<Decision> by_key(const std::string& key) override {
        return read_decision(database_,
                             "SELECT decisions.record, treatments.record FROM decisions "
                             "JOIN treatments ON treatments.id = treatment WHERE key = ?1",
                             {key});
    }

    std::optional<Decision> by_query_id(const std::string& query_id) override {
        // With + 0 the planner cannot choose to walk the whole index of times.
        return read_decision(
            database_,
            "SELECT decisions.record, treatments.record FROM decisions "
            "JOIN treatments ON treatments.id = treatment WHERE query_id = ?1 OR rewrite_query_id = ?1 "
            "OR key = (SELECT decision_key FROM other_ids WHERE id = ?1) ORDER BY started_at + 0 LIMIT 1",
            {query_id});
    }

    void latest(std::int64_t limit, const std::function<void(const Decision&)>& visit) override {
        std::int64_t before = std::numeric_limits<std::int64_t>::max();
        for (std::int64_t left = limit; left > 0; left -= rows_per_page) {
            const std::int64_t page_starts = before;
            database_.run(
                "SELECT id, record, (SELECT record FROM treatments WHERE id = treatment) "
                "FROM decisions WHERE id < ?1 ORDER BY id DESC LIMIT ?2",
                {before, std::min(left, rows_per_page)}, [&](const Database::Row& row) {
                    before = row.integer(0);
                    if (const std::optional<Decision> decision =
                            decision_from_json(row.text(1), row.text(2))) {
                        visit(*decision);
                    }
                });
            if (before == page_starts) {
                return;
            }
        }
    }

private:
    Database& database_;
};

}  // namespace

std::unique_ptr<DecisionTable> decision_table(Database& database) {
    return std::make_unique<Decisions>(database);
}

}  // namespace firn::proxy::ledger::postgres
