#include "proxy/ledger/sql/schema.hpp"

#include <array>
#include <stdexcept>

#include "proxy/ledger/sql/decision_table.hpp"

namespace firn::proxy::ledger {
namespace {

/// Append to this list; never edit an entry. The tables of decisions are in each database's decisions.cpp.
/// With PostgreSQL, a statement that takes over 3 s counts as a frozen server: see postgres/connection.cpp.
/// Times are milliseconds since 1970, and `record` is JSON (see records.hpp).
constexpr std::array migrations = {
    R"(
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, saved_at BIGINT NOT NULL, record TEXT NOT NULL, writer TEXT NOT NULL,
        revision BIGINT NOT NULL, contested BIGINT NOT NULL, sequence BIGINT NOT NULL);
    CREATE INDEX sessions_by_time ON sessions (saved_at);

    CREATE TABLE tokens (hash TEXT PRIMARY KEY, session_id TEXT NOT NULL, saved_at BIGINT NOT NULL);
    CREATE INDEX tokens_by_session ON tokens (session_id);
    CREATE INDEX tokens_by_time ON tokens (saved_at);

    CREATE TABLE treatments (id BIGINT PRIMARY KEY, last_decision BIGINT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX treatments_by_use ON treatments (last_decision);

    CREATE TABLE quarantine (
        rewrite_key TEXT PRIMARY KEY, team TEXT NOT NULL, shape TEXT NOT NULL, error_code TEXT NOT NULL,
        since BIGINT NOT NULL, saved_at BIGINT NOT NULL);
    CREATE INDEX quarantine_by_time ON quarantine (saved_at);

    CREATE TABLE totals (
        day BIGINT NOT NULL, team TEXT NOT NULL, shape TEXT NOT NULL,
        statements BIGINT NOT NULL, rewritten BIGINT NOT NULL, would_rewrite BIGINT NOT NULL,
        fell_back BIGINT NOT NULL, failed BIGINT NOT NULL, elapsed_ms BIGINT NOT NULL,
        PRIMARY KEY (day, team, shape));

    CREATE TABLE verdicts (
        key TEXT PRIMARY KEY, changed_at BIGINT NOT NULL, needed_until BIGINT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX verdicts_by_change ON verdicts (changed_at);
    CREATE INDEX verdicts_by_need ON verdicts (needed_until);

    CREATE TABLE usage (
        day BIGINT NOT NULL, team TEXT NOT NULL, subject TEXT NOT NULL, source TEXT NOT NULL,
        runs BIGINT NOT NULL, applied BIGINT NOT NULL,
        saved BIGINT NOT NULL, forgone BIGINT NOT NULL, spent BIGINT NOT NULL,
        PRIMARY KEY (day, team, subject, source));

    CREATE TABLE leases (key TEXT PRIMARY KEY, holder TEXT NOT NULL, expires_at BIGINT NOT NULL);
    CREATE TABLE size_histories (key TEXT PRIMARY KEY, saved_at BIGINT NOT NULL, record TEXT NOT NULL);
    CREATE TABLE switches (name TEXT PRIMARY KEY, is_on BIGINT NOT NULL, since BIGINT NOT NULL);
    CREATE TABLE writers (id TEXT PRIMARY KEY, last_change BIGINT NOT NULL, saved_at BIGINT NOT NULL);
    )",
};

std::int64_t known_version(Database& database, Migrations known) {
    const std::int64_t version = database.version();
    if (version > std::ssize(known)) {
        throw std::runtime_error(database.name() + " was written by a newer version of firn: its schema is " +
                                 std::to_string(version) + ", and this firn knows up to " +
                                 std::to_string(known.size()));
    }
    return version;
}

}  // namespace

Migrations all_migrations() {
    return migrations;
}

void migrate(Database& database, Migrations migrations) {
    if (known_version(database, migrations) == std::ssize(migrations)) {
        return;
    }
    database.transaction([&] {
        // Read again under the lock: another process may have been first.
        for (std::int64_t done = known_version(database, migrations); done < std::ssize(migrations); ++done) {
            database.script(migrations[static_cast<std::size_t>(done)]);
            database.script(database.decisions().migration(done + 1));
            database.set_version(done + 1);
        }
    });
}

std::runtime_error no_ledger_in(const std::string& place) {
    return std::runtime_error(place + " holds no ledger: firn serve creates one");
}

void require_current(Database& database, Migrations migrations) {
    const std::int64_t version = known_version(database, migrations);
    if (version == 0) {
        throw no_ledger_in(database.name());
    }
    if (version < std::ssize(migrations)) {
        throw std::runtime_error(database.name() +
                                 " was written by an older version of firn: firn serve upgrades it");
    }
}

}  // namespace firn::proxy::ledger
