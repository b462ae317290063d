#include "proxy/ledger/sqlite_verdicts.hpp"

#include "proxy/base/units.hpp"

namespace firn::proxy::ledger {

std::vector<Verdict> SqliteVerdicts::changed_since(std::int64_t time) {
    std::vector<Verdict> verdicts;
    database_.run("SELECT record FROM verdicts WHERE changed_at >= ?", {time},
                  [&](const Sqlite::Row& row) { verdicts.push_back(verdict_from_json(row.text(0))); });
    return verdicts;
}

Verdict SqliteVerdicts::update(const std::string& key, const std::function<void(Verdict&)>& change) {
    Verdict verdict;
    database_.transaction([&] {
        database_.run("SELECT record FROM verdicts WHERE key = ?", {key},
                      [&](const Sqlite::Row& row) { verdict = verdict_from_json(row.text(0)); });
        change(verdict);
        const bool outlasts_retention =
            verdict.status == Verdict::Status::mismatch || verdict.by_operator != Verdict::Override::none;
        const std::int64_t now = unix_millis();
        const std::int64_t needed_until =
            outlasts_retention ? std::numeric_limits<std::int64_t>::max() : std::max(now, verdict.expires_at);
        database_.run("REPLACE INTO verdicts VALUES (?, ?, ?, ?)",
                      {key, now, needed_until, to_json(verdict)});
    });
    return verdict;
}

void SqliteVerdicts::add(const Usages& usages) {
    database_.transaction([&] {
        for (const auto& [key, usage] : usages) {
            add_one(key, usage);
        }
    });
}

Microcredits SqliteVerdicts::reserve(const Usage::Key& key, Claim claim) {
    Usage booked;
    database_.transaction([&] {
        Microcredits left = claim.budget;
        database_.run("SELECT sum(spent) FROM usage WHERE day = ? AND team = ?", {key.day, key.team},
                      [&](const Sqlite::Row& row) { left -= row.integer(0); });
        if (left >= claim.least) {
            booked.spent = std::min(left, claim.most);
            add_one(key, booked);
        }
    });
    return booked.spent;
}

Usages SqliteVerdicts::usages() {
    Usages usages;
    database_.run("SELECT day, team, subject, source, runs, applied, saved, forgone, spent FROM usage", {},
                  [&](const Sqlite::Row& row) {
                      usages[{row.integer(0), row.text(1), row.text(2), row.text(3)}] = {
                          row.integer(4), row.integer(5), row.integer(6), row.integer(7), row.integer(8)};
                  });
    return usages;
}

Totals SqliteVerdicts::all_totals() {
    Totals totals;
    database_.run("SELECT sum(statements), sum(rewritten) FROM totals", {}, [&](const Sqlite::Row& row) {
        totals.statements = row.integer(0);
        totals.rewritten = row.integer(1);
    });
    return totals;
}

void SqliteVerdicts::latest_decisions(std::int64_t limit, const std::function<void(const Decision&)>& visit) {
    database_.run("SELECT record FROM decisions ORDER BY id DESC LIMIT ?", {limit},
                  [&](const Sqlite::Row& row) {
                      if (const std::optional<Decision> decision = decision_from_json(row.text(0))) {
                          visit(*decision);
                      }
                  });
}

void SqliteVerdicts::add_one(const Usage::Key& key, const Usage& usage) {
    database_.run(
        "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET "
        "runs = runs + ?5, applied = applied + ?6, saved = saved + ?7, forgone = forgone + ?8, "
        "spent = spent + ?9",
        {key.day, key.team, key.subject, key.source, usage.runs, usage.applied, usage.saved, usage.forgone,
         usage.spent});
}

}  // namespace firn::proxy::ledger
