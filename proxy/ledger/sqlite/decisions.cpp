#include "proxy/ledger/sql/decision_table.hpp"
#include "proxy/ledger/sqlite/connection.hpp"

namespace firn::proxy::ledger::sqlite {
namespace {

constexpr const char* version_1 = R"(
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, query_id TEXT, rewrite_query_id TEXT,
        started_at INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE INDEX decisions_by_query ON decisions (query_id) WHERE query_id IS NOT NULL;
    CREATE INDEX decisions_by_rewrite ON decisions (rewrite_query_id) WHERE rewrite_query_id IS NOT NULL;
    CREATE INDEX decisions_by_time ON decisions (started_at);

    CREATE TABLE other_ids (id TEXT PRIMARY KEY, decision_key TEXT NOT NULL, started_at INTEGER NOT NULL);
    CREATE INDEX other_ids_by_time ON other_ids (started_at);
)";

class Decisions final : public DecisionTable {
public:
    explicit Decisions(Database& database) : database_(database) {}

    std::string migration(std::int64_t version) const override { return version == 1 ? version_1 : ""; }

    void write(const Batch::Decisions& decisions) override {
        for (const auto& [key, decision] : decisions) {
            database_.run(
                "INSERT INTO decisions (key, query_id, rewrite_query_id, started_at, record) "
                "VALUES (?, nullif(?, ''), nullif(?, ''), ?, ?) ON CONFLICT (key) DO UPDATE SET "
                "query_id = excluded.query_id, rewrite_query_id = excluded.rewrite_query_id, "
                "record = excluded.record",
                {key, decision.query_id, decision.rewrite_query_id, decision.started_at, to_json(decision)});
            for (const std::string& id : decision.other_ids) {
                database_.run("REPLACE INTO other_ids VALUES (?, ?, ?)", {id, key, decision.started_at});
            }
        }
    }

    bool prune(const Retention& retention) override {
        database_.run("DELETE FROM other_ids WHERE started_at < ?", {retention.keep_since});
        const std::int64_t too_old = database_.count_rows(
            "DELETE FROM decisions WHERE id IN (SELECT id FROM decisions WHERE started_at < ? LIMIT ?) "
            "RETURNING 1",
            {retention.keep_since, rows_per_prune});
        const std::int64_t too_many = database_.count_rows(
            "DELETE FROM decisions WHERE id IN "
            "(SELECT id FROM decisions WHERE id <= (SELECT max(id) FROM decisions) - ? LIMIT ?) RETURNING 1",
            {retention.max_decisions, rows_per_prune});
        return too_old + too_many >= rows_per_prune;
    }

    std::optional<Decision> by_key(const std::string& key) override {
        return decision_from_json(database_.text("SELECT record FROM decisions WHERE key = ?", {key}));
    }

    std::optional<Decision> by_query_id(const std::string& query_id) override {
        return decision_from_json(database_.text(
            "SELECT record FROM decisions WHERE query_id = ?1 OR rewrite_query_id = ?1 "
            "OR key = (SELECT decision_key FROM other_ids WHERE id = ?1) ORDER BY +started_at LIMIT 1",
            {query_id}));
    }

    void latest(std::int64_t limit, const std::function<void(const Decision&)>& visit) override {
        database_.run("SELECT record FROM decisions ORDER BY id DESC LIMIT ?", {limit},
                      [&](const Database::Row& row) {
                          if (const std::optional<Decision> decision = decision_from_json(row.text(0))) {
                              visit(*decision);
                          }
                      });
    }

private:
    Database& database_;
};

}  // namespace

std::unique_ptr<DecisionTable> decision_table(Database& database) {
    return std::make_unique<Decisions>(database);
}

}  // namespace firn::proxy::ledger::sqlite
