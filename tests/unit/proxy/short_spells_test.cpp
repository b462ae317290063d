#include "proxy/base/short_spells.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "proxy/ledger/sqlite/connection.hpp"
#include "tests/unit/proxy/fakes.hpp"

namespace firn::proxy {
namespace {

/// Whether `work` gives the first rest, which is due at once, a chance.
bool offers_a_rest(const std::function<void()>& work) {
    bool offered = false;
    const ShortSpells spells([&] { return offered = true; });
    work();
    return offered;
}

TEST(ShortSpells, ApplyOnlyToTheirOwnThread) {
    EXPECT_TRUE(offers_a_rest(ShortSpells::rest_if_due));
    EXPECT_FALSE(offers_a_rest([] { std::thread(ShortSpells::rest_if_due).join(); }));
}

TEST(ShortSpells, SqliteOffersRestsInALongStatementAndInACheckpoint) {
    const TemporaryFolder folder;
    const auto database = ledger::sqlite::connect(folder.path + "/spells.db", true);
    database->script("CREATE TABLE written (n)");
    EXPECT_FALSE(offers_a_rest([&] { database->script("SELECT 1"); }));
    EXPECT_TRUE(offers_a_rest([&] {
        database->script(
            "WITH up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 1000) SELECT sum(n) FROM up");
    }));
    EXPECT_TRUE(offers_a_rest([&] { database->script("PRAGMA wal_checkpoint"); }));
}

}  // namespace
}  // namespace firn::proxy
