// The tables `verdicts` and `usage`, which sqlite_store.cpp creates and prunes.
#pragma once

#include "proxy/ledger/sqlite.hpp"
#include "proxy/ledger/verdicts.hpp"

namespace firn::proxy::ledger {

class SqliteVerdicts final : public VerdictStore {
public:
    explicit SqliteVerdicts(Sqlite& database) : database_(database) {}

    std::vector<Verdict> changed_since(std::int64_t time) override;
    Verdict update(const std::string& key, const std::function<void(Verdict&)>& change) override;
    void add(const Usages& usages) override;
    Microcredits reserve(const Usage::Key& key, Claim claim) override;
    Usages usages() override;
    Totals all_totals() override;
    void latest_decisions(std::int64_t limit, const std::function<void(const Decision&)>& visit) override;

private:
    void add_one(const Usage::Key& key, const Usage& usage);

    Sqlite& database_;
};

}  // namespace firn::proxy::ledger
