#include "proxy/ledger/sql/once.hpp"
#include "proxy/ledger/verdicts.hpp"

namespace firn::proxy::ledger {
namespace {

using Row = Database::Row;

/// PostgreSQL's client holds a whole result in memory.
constexpr std::size_t verdicts_in_a_read = 250;

std::string select_by_keys() {
    std::string sql = "SELECT record FROM verdicts WHERE key IN (?1";
    for (std::size_t position = 2; position <= verdicts_in_a_read; ++position) {
        sql += ", ?" + std::to_string(position);
    }
    return sql + ")";
}

void add_usage(Database& database, const Usage::Key& key, const Usage& usage) {
    database.run(
        "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) "
        "ON CONFLICT (day, team, subject, source) DO UPDATE SET runs = usage.runs + ?5, "
        "applied = usage.applied + ?6, saved = usage.saved + ?7, forgone = usage.forgone + ?8, "
        "spent = usage.spent + ?9",
        {key.day, key.team, key.subject, key.source, usage.runs, usage.applied, usage.saved, usage.forgone,
         usage.spent});
}

}  // namespace

void VerdictStore::each(const std::function<void(Verdict&)>& visit) {
    std::string last_key;
    for (std::size_t found = verdicts_in_a_read; found == verdicts_in_a_read;) {
        found = 0;
        const std::string after = last_key;
        const auto on_row = [&](const Row& row) {
            ++found;
            last_key = row.text(0);
            Verdict verdict = verdict_from_json(row.text(1));
            std::string().swap(verdict.diff);
            visit(verdict);
        };
        database_.run("SELECT key, record FROM verdicts WHERE key > ?1 ORDER BY key LIMIT ?2",
                      {after, static_cast<std::int64_t>(verdicts_in_a_read)}, on_row);
    }
}

std::map<std::string, std::string> VerdictStore::diffs_of(std::span<const std::string_view> keys) {
    static const std::string sql = select_by_keys();
    std::map<std::string, std::string> diffs;
    while (!keys.empty()) {
        const auto some = keys.first(std::min(keys.size(), verdicts_in_a_read));
        keys = keys.subspan(some.size());
        std::vector<Database::Value> values(some.begin(), some.end());
        values.resize(verdicts_in_a_read, some.back());
        database_.run(sql.c_str(), values, [&](const Row& row) {
            Verdict verdict = verdict_from_json(row.text(0));
            diffs[verdict.subject.key] = std::move(verdict.diff);
        });
    }
    return diffs;
}

std::vector<Verdict> VerdictStore::changed_since(std::int64_t time) {
    std::vector<Verdict> verdicts;
    database_.run("SELECT record FROM verdicts WHERE changed_at >= ?1", {time},
                  [&](const Row& row) { verdicts.push_back(verdict_from_json(row.text(0))); });
    return verdicts;
}

std::int64_t VerdictStore::latest_change() {
    return database_.integer("SELECT max(changed_at) FROM verdicts");
}

Verdict VerdictStore::update(const std::string& key, const std::function<void(Verdict&)>& change,
                             const Stamp& stamp) {
    Verdict verdict;
    database_.transaction([&] {
        database_.run("SELECT record FROM verdicts WHERE key = ?1", {key},
                      [&](const Row& row) { verdict = verdict_from_json(row.text(0)); });
        if (!is_first_attempt(database_, stamp)) {
            return;
        }
        change(verdict);
        const bool outlasts_retention =
            verdict.status == Verdict::Status::mismatch || verdict.by_operator != Verdict::Override::none;
        const std::int64_t now = unix_millis();
        const std::int64_t needed_until =
            outlasts_retention ? std::numeric_limits<std::int64_t>::max() : std::max(now, verdict.expires_at);
        database_.run(
            "INSERT INTO verdicts VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT (key) DO UPDATE SET changed_at = ?2, needed_until = ?3, record = ?4",
            {key, std::max(now, latest_change() + 1), needed_until, to_json(verdict)});
    });
    return verdict;
}

void VerdictStore::add(const Usages& usages, const Stamp& stamp) {
    database_.transaction([&] {
        if (!is_first_attempt(database_, stamp)) {
            return;
        }
        for (const auto& [key, usage] : usages) {
            add_usage(database_, key, usage);
        }
    });
}

Microcredits VerdictStore::reserve(const Usage::Key& key, Claim claim) {
    Usage booked;
    database_.transaction([&] {
        const Microcredits left =
            claim.budget - database_.integer("SELECT sum(spent) FROM usage WHERE day = ?1 AND team = ?2",
                                             {key.day, key.team});
        if (left >= claim.least) {
            booked.spent = std::min(left, claim.most);
            add_usage(database_, key, booked);
        }
    });
    return booked.spent;
}

bool VerdictStore::take_lease(const Lease& lease, std::int64_t now) {
    bool taken = false;
    database_.transaction([&] {
        taken = database_.count_rows(
                    "INSERT INTO leases VALUES (?1, ?2, ?3) ON CONFLICT (key) DO UPDATE "
                    "SET holder = ?2, expires_at = ?3 WHERE leases.holder = ?2 OR leases.expires_at <= ?4 "
                    "RETURNING 1",
                    {lease.key, lease.holder, lease.expires_at, now}) > 0;
    });
    return taken;
}

void VerdictStore::end_lease(const std::string& key, const std::string& holder) {
    database_.transaction([&] {
        database_.run("DELETE FROM leases WHERE key = ?1 AND holder = ?2", {key, holder});
    });
}

Usages VerdictStore::usages() {
    Usages usages;
    database_.run("SELECT day, team, subject, source, runs, applied, saved, forgone, spent FROM usage", {},
                  [&](const Row& row) {
                      usages[{row.integer(0), row.text(1), row.text(2), row.text(3)}] = {
                          row.integer(4), row.integer(5), row.integer(6), row.integer(7), row.integer(8)};
                  });
    return usages;
}

Totals VerdictStore::all_totals() {
    Totals totals;
    database_.run(
        "SELECT sum(statements), sum(rewritten), sum(would_rewrite), sum(fell_back), sum(failed), "
        "sum(elapsed_ms) FROM totals",
        {}, [&](const Row& row) {
            totals = {row.integer(0), row.integer(1), row.integer(2),
                      row.integer(3), row.integer(4), row.integer(5)};
        });
    return totals;
}

}  // namespace firn::proxy::ledger
