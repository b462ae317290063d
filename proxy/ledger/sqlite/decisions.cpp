#include "proxy/base/digest.hpp"
#include "proxy/ledger/sql/decision_table.hpp"
#include "proxy/ledger/sqlite/connection.hpp"

namespace firn::proxy::ledger::sqlite {
namespace {

/// Keys are random, so in a plain index each new row would change a page of its own, and writing that page
/// would cost as much as relaying the statement. These indexes hold slots instead: the row's generation,
/// which is 16,384 rows, above 32 bits of a hash. A batch then changes only a few pages, and a search asks
/// each generation, the newest first.
constexpr const char* version_1 = R"(
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, key_slot INTEGER NOT NULL, query_slot INTEGER NOT NULL,
        started_at INTEGER NOT NULL, treatment INTEGER NOT NULL,
        key TEXT NOT NULL, query_id TEXT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX decisions_by_key ON decisions (key_slot);
    CREATE INDEX decisions_by_query ON decisions (query_slot);
    CREATE VIEW generations AS WITH RECURSIVE countdown (generation) AS (
        SELECT max(id) >> 14 FROM decisions UNION ALL
        SELECT generation - 1 FROM countdown WHERE generation > (SELECT min(id) FROM decisions) >> 14)
    SELECT generation FROM countdown;

    CREATE TABLE other_ids (id TEXT PRIMARY KEY, decision INTEGER NOT NULL);
    CREATE INDEX other_ids_by_decision ON other_ids (decision);
)";

std::int64_t hash_in_slot(std::string_view text) {
    return static_cast<std::uint32_t>(quick_hash(text));
}

std::int64_t slot(std::int64_t id, std::string_view text) {
    const std::int64_t generation = id >> 14;
    return generation << 32 | hash_in_slot(text);
}

/// Inserts several rows with one statement, which then opens the table and its indexes only once.
class NewRows {
public:
    explicit NewRows(Database& database) : database_(database) {}

    /// Its texts must last until `finish`.
    void add(Database::Values row) {
        values_.insert(values_.end(), row.begin(), row.end());
        if (values_.size() == most_rows * columns) {
            finish();
        }
    }

    void finish() {
        if (!values_.empty()) {
            database_.run(insert(values_.size() / columns), values_);
            values_.clear();
        }
    }

private:
    static constexpr std::size_t columns = 8;
    static constexpr std::size_t most_rows = 16;

    static const char* insert(std::size_t rows) {
        static const std::vector<std::string> by_rows = [] {
            // The transaction is rolled back after any error. OR FAIL says so, and spares SQLite a copy of
            // each page that the statement changes.
            std::vector<std::string> sql = {"INSERT OR FAIL INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)"};
            while (sql.size() < most_rows) {
                sql.push_back(sql.back() + ", (?, ?, ?, ?, ?, ?, ?, ?)");
            }
            return sql;
        }();
        return by_rows[rows - 1].c_str();
    }

    Database& database_;
    std::vector<Database::Value> values_;
};

class Decisions final : public DecisionTable {
public:
    explicit Decisions(Database& database) : database_(database) {}

    std::string migration(std::int64_t version) const override { return version == 1 ? version_1 : ""; }

    void write(const Batch::Decisions& decisions) override {
        std::int64_t newest = database_.integer("SELECT max(id) FROM decisions");
        NewRows new_rows(database_);
        for (const DecisionChange& change : decisions) {
            const OccurrenceText& occurrence = change.occurrence;
            std::int64_t id = change.is_new ? 0 : id_by_key(occurrence.key());
            if (id != 0) {
                database_.run("DELETE FROM decisions WHERE id = ?", {id});
            } else {
                id = ++newest;
            }
            new_rows.add({id, slot(id, occurrence.key()), slot(id, occurrence.query_id()),
                          occurrence.started_at, change.treatment->id, occurrence.key(),
                          occurrence.query_id(), occurrence.stored()});
            add_other_id(occurrence.rewrite_query_id, id);
            for (const std::string& other : occurrence.other_ids) {
                add_other_id(other, id);
            }
        }
        new_rows.finish();
    }

    bool prune(const Retention& retention) override {
        // Rows are nearly in the order of time, so only the first ones can be due.
        const std::int64_t deleted = database_.count_rows(
            "DELETE FROM decisions WHERE id IN (SELECT id FROM decisions ORDER BY id LIMIT ?) "
            "AND (started_at < ? OR id <= (SELECT max(id) FROM decisions) - ?) RETURNING 1",
            {rows_per_prune, retention.keep_since, retention.max_decisions});
        database_.run(
            "DELETE FROM other_ids WHERE decision < coalesce((SELECT min(id) FROM decisions), 1e18)");
        return deleted > rows_per_prune / 2;
    }

    std::optional<Decision> by_key(const std::string& key) override { return by_id(id_by_key(key)); }

    std::optional<Decision> by_query_id(const std::string& query_id) override {
        return by_id(
            database_.integer("SELECT id FROM decisions WHERE id IN ("
                              "SELECT id FROM generations CROSS JOIN decisions "
                              "ON query_slot = generation << 32 | ?2 AND query_id = ?1 "
                              "UNION ALL SELECT decision FROM other_ids WHERE id = ?1) "
                              "AND ?1 <> '' ORDER BY started_at LIMIT 1",
                              {query_id, hash_in_slot(query_id)}));
    }

    void latest(std::int64_t limit, const std::function<void(const Decision&)>& visit) override {
        database_.run(
            "SELECT decisions.record, treatments.record FROM decisions "
            "CROSS JOIN treatments ON treatments.id = treatment ORDER BY decisions.id DESC LIMIT ?",
            {limit}, [&](const Database::Row& row) {
                if (const std::optional<Decision> decision = decision_from_json(row.text(0), row.text(1))) {
                    visit(*decision);
                }
            });
    }

private:
    void add_other_id(const std::string& other, std::int64_t decision) {
        if (!other.empty()) {
            database_.run("REPLACE INTO other_ids VALUES (?, ?)", {other, decision});
        }
    }

    /// 0 if there is none.
    std::int64_t id_by_key(std::string_view key) {
        return database_.integer(
            "SELECT id FROM generations CROSS JOIN decisions ON id = (SELECT max(id) FROM decisions "
            "WHERE key_slot = generation << 32 | ?2 AND key = ?1) LIMIT 1",
            {key, hash_in_slot(key)});
    }

    std::optional<Decision> by_id(std::int64_t id) {
        return read_decision(database_,
                             "SELECT decisions.record, treatments.record FROM decisions "
                             "JOIN treatments ON treatments.id = treatment WHERE decisions.id = ?",
                             {id});
    }

    Database& database_;
};

}  // namespace

std::unique_ptr<DecisionTable> decision_table(Database& database) {
    return std::make_unique<Decisions>(database);
}

}  // namespace firn::proxy::ledger::sqlite
