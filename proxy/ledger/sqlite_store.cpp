#include <array>

#include "proxy/ledger/sqlite_verdicts.hpp"
#include "proxy/ledger/store.hpp"

namespace firn::proxy::ledger {
namespace {

/// Migration N takes the ledger from version N - 1 to N. Append to this list; never edit an entry.
/// Times are milliseconds since 1970, and `record` is JSON (see records.hpp).
constexpr std::array migrations = {
    R"(
    CREATE TABLE sessions (id TEXT PRIMARY KEY, saved_at INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE INDEX sessions_by_time ON sessions (saved_at);

    CREATE TABLE tokens (hash TEXT PRIMARY KEY, session_id TEXT NOT NULL, saved_at INTEGER NOT NULL);
    CREATE INDEX tokens_by_session ON tokens (session_id);
    CREATE INDEX tokens_by_time ON tokens (saved_at);

    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, query_id TEXT, rewrite_query_id TEXT,
        started_at INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE INDEX decisions_by_query ON decisions (query_id) WHERE query_id IS NOT NULL;
    CREATE INDEX decisions_by_rewrite ON decisions (rewrite_query_id) WHERE rewrite_query_id IS NOT NULL;
    CREATE INDEX decisions_by_time ON decisions (started_at);

    CREATE TABLE other_ids (id TEXT PRIMARY KEY, decision_key TEXT NOT NULL, started_at INTEGER NOT NULL);
    CREATE INDEX other_ids_by_time ON other_ids (started_at);

    CREATE TABLE quarantine (
        rewrite_key TEXT PRIMARY KEY, team TEXT NOT NULL, shape TEXT NOT NULL, error_code TEXT NOT NULL,
        since INTEGER NOT NULL);

    CREATE TABLE totals (
        day INTEGER NOT NULL, team TEXT NOT NULL, shape TEXT NOT NULL,
        statements INTEGER NOT NULL, rewritten INTEGER NOT NULL, would_rewrite INTEGER NOT NULL,
        fell_back INTEGER NOT NULL, failed INTEGER NOT NULL, elapsed_ms INTEGER NOT NULL,
        PRIMARY KEY (day, team, shape)) WITHOUT ROWID;

    CREATE TABLE verdicts (
        key TEXT PRIMARY KEY, changed_at INTEGER NOT NULL, needed_until INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE INDEX verdicts_by_change ON verdicts (changed_at);
    CREATE INDEX verdicts_by_need ON verdicts (needed_until);

    CREATE TABLE usage (
        day INTEGER NOT NULL, team TEXT NOT NULL, subject TEXT NOT NULL, source TEXT NOT NULL,
        runs INTEGER NOT NULL, applied INTEGER NOT NULL,
        saved INTEGER NOT NULL, forgone INTEGER NOT NULL, spent INTEGER NOT NULL,
        PRIMARY KEY (day, team, subject, source)) WITHOUT ROWID;

    CREATE TABLE size_histories (key TEXT PRIMARY KEY, saved_at INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE TABLE switches (name TEXT PRIMARY KEY, is_on INTEGER NOT NULL, since INTEGER NOT NULL);
    )",
};

constexpr auto newest_version = static_cast<std::int64_t>(migrations.size());
/// Few enough that the writes waiting behind them are not held up for long.
constexpr std::int64_t decisions_per_prune = 5000;

class SqliteStore final : public Store {
public:
    SqliteStore(const std::string& path, Access access) : database_(path, access == Access::read_write) {
        if (version() > newest_version) {
            throw std::runtime_error(path + " was written by a newer version of firn");
        }
        if (access == Access::read_write) {
            // Readers then never wait for the writer, and a crash of firn loses no commit.
            database_.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
            migrate();
        }
    }

    void write(const Batch& batch, std::int64_t now) override {
        database_.transaction([&] {
            for (const auto& [hash, session_id] : batch.tokens) {
                database_.run("REPLACE INTO tokens VALUES (?, ?, ?)", {hash, session_id, now});
            }
            for (const auto& [id, session] : batch.sessions) {
                write_session(id, session, now);
            }
            for (const auto& [key, decision] : batch.decisions) {
                write_decision(decision);
            }
            for (const Quarantined& entry : batch.quarantined) {
                database_.run("REPLACE INTO quarantine VALUES (?, ?, ?, ?, ?)",
                              {entry.rewrite_key, entry.team, entry.shape, entry.error_code, entry.since});
            }
            for (const auto& [key, totals] : batch.totals) {
                add_totals(key, totals);
            }
            for (const auto& [key, history] : batch.size_histories) {
                database_.run("REPLACE INTO size_histories VALUES (?, ?, ?)", {key, now, to_json(history)});
            }
            if (batch.paused) {
                database_.run("REPLACE INTO switches VALUES ('paused', ?, ?)",
                              {std::int64_t{*batch.paused ? 1 : 0}, now});
            }
        });
    }

    bool prune(const Retention& retention) override {
        std::int64_t deleted = 0;
        database_.transaction([&] {
            const std::int64_t since = retention.keep_since;
            database_.run("DELETE FROM sessions WHERE saved_at < ?", {since});
            database_.run("DELETE FROM tokens WHERE saved_at < ?", {since});
            database_.run("DELETE FROM other_ids WHERE started_at < ?", {since});
            database_.run("DELETE FROM quarantine WHERE since < ?", {since});
            database_.run("DELETE FROM size_histories WHERE saved_at < ?", {since});
            database_.run("DELETE FROM verdicts WHERE needed_until < ?", {since});
            database_.run("DELETE FROM usage WHERE day < ? / 86400000", {since});
            database_.run("DELETE FROM totals WHERE day < ? / 86400000", {since});
            database_.run(
                "DELETE FROM decisions WHERE id IN (SELECT id FROM decisions WHERE started_at < ? LIMIT ?)",
                {since, decisions_per_prune});
            deleted = database_.changed_rows();
            database_.run(
                "DELETE FROM decisions WHERE id IN "
                "(SELECT id FROM decisions WHERE id <= (SELECT max(id) FROM decisions) - ? LIMIT ?)",
                {retention.max_decisions, decisions_per_prune});
            deleted += database_.changed_rows();
        });
        return deleted >= decisions_per_prune;
    }

    std::optional<snowflake::Session> session_by_token(const std::string& token_hash) override {
        return session_from_json(
            record("SELECT record FROM tokens JOIN sessions ON id = session_id WHERE hash = ?", token_hash));
    }

    std::optional<Decision> decision_by_key(const std::string& key) override {
        return decision_from_json(record("SELECT record FROM decisions WHERE key = ?", key));
    }

    std::optional<Decision> decision_by_query_id(const std::string& query_id) override {
        return decision_from_json(
            record("SELECT record FROM decisions WHERE query_id = ?1 OR rewrite_query_id = ?1 "
                   "OR key = (SELECT decision_key FROM other_ids WHERE id = ?1) ORDER BY +started_at LIMIT 1",
                   query_id));
    }

    std::vector<Quarantined> quarantined(std::size_t limit) override {
        std::vector<Quarantined> entries;
        database_.run(
            "SELECT rewrite_key, team, shape, error_code, since FROM quarantine ORDER BY since DESC LIMIT ?",
            {static_cast<std::int64_t>(limit)}, [&](const Sqlite::Row& row) {
                entries.push_back({row.text(0), row.text(1), row.text(2), row.text(3), row.integer(4)});
            });
        return entries;
    }

    std::vector<SizeHistory> size_histories(std::size_t limit) override {
        std::vector<SizeHistory> histories;
        database_.run("SELECT record FROM size_histories ORDER BY saved_at DESC LIMIT ?",
                      {static_cast<std::int64_t>(limit)}, [&](const Sqlite::Row& row) {
                          if (std::optional<SizeHistory> history = size_history_from_json(row.text(0))) {
                              histories.push_back(std::move(*history));
                          }
                      });
        return histories;
    }

    bool is_paused() override {
        bool paused = false;
        database_.run("SELECT is_on FROM switches WHERE name = 'paused'", {},
                      [&](const Sqlite::Row& row) { paused = row.integer(0) != 0; });
        return paused;
    }

    VerdictStore& verdicts() override { return verdicts_; }

private:
    std::int64_t version() {
        std::int64_t version = 0;
        database_.run("PRAGMA user_version", {}, [&](const Sqlite::Row& row) { version = row.integer(0); });
        return version;
    }

    void migrate() {
        if (version() == newest_version) {
            return;
        }
        database_.transaction([&] {
            // Read again under the lock: another process may have been first.
            for (std::int64_t done = version(); done < newest_version; ++done) {
                database_.script(migrations.at(static_cast<std::size_t>(done)));
                database_.script("PRAGMA user_version = " + std::to_string(done + 1));
            }
        });
    }

    std::string record(const char* sql, const std::string& key) {
        std::string text;
        database_.run(sql, {key}, [&](const Sqlite::Row& row) { text = row.text(0); });
        return text;
    }

    void write_session(const std::string& id, const std::optional<snowflake::Session>& session,
                       std::int64_t now) {
        if (session) {
            database_.run("REPLACE INTO sessions VALUES (?, ?, ?)", {id, now, to_json(*session)});
            return;
        }
        database_.run("DELETE FROM sessions WHERE id = ?", {id});
        database_.run("DELETE FROM tokens WHERE session_id = ?", {id});
    }

    void write_decision(const Decision& decision) {
        database_.run(
            "INSERT INTO decisions (key, query_id, rewrite_query_id, started_at, record) "
            "VALUES (?, nullif(?, ''), nullif(?, ''), ?, ?) ON CONFLICT (key) DO UPDATE SET "
            "query_id = excluded.query_id, rewrite_query_id = excluded.rewrite_query_id, record = "
            "excluded.record",
            {decision.key, decision.query_id, decision.rewrite_query_id, decision.started_at,
             to_json(decision)});
        for (const std::string& id : decision.other_ids) {
            database_.run("REPLACE INTO other_ids VALUES (?, ?, ?)", {id, decision.key, decision.started_at});
        }
    }

    void add_totals(const Batch::TotalsKey& key, const Totals& totals) {
        database_.run(
            "INSERT INTO totals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET "
            "statements = statements + ?4, rewritten = rewritten + ?5, would_rewrite = would_rewrite + ?6, "
            "fell_back = fell_back + ?7, failed = failed + ?8, elapsed_ms = elapsed_ms + ?9",
            {key.day, key.team, key.shape, totals.statements, totals.rewritten, totals.would_rewrite,
             totals.fell_back, totals.failed, totals.elapsed_ms});
    }

    Sqlite database_;
    SqliteVerdicts verdicts_{database_};
};

}  // namespace

std::unique_ptr<Store> open_sqlite_store(const std::string& folder, Access access) {
    return std::make_unique<SqliteStore>(folder + "/ledger.sqlite", access);
}

}  // namespace firn::proxy::ledger
