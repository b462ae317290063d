#include "proxy/base/short_spells.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "proxy/ledger/sqlite/connection.hpp"
#include "tests/unit/proxy/fakes.hpp"

namespace firn::proxy {
namespace {

using namespace std::chrono_literals;

/// Whether `work` gives the first rest, which is due at once, a chance.
bool offers_a_rest(const std::function<void()>& work) {
    bool offered = false;
    const ShortSpells spells(1h, [&] { return offered = true; });
    work();
    return offered;
}

/// For work that is never urgent.
std::function<bool()> counting(int& offers) {
    return [&offers] {
        ++offers;
        return false;
    };
}

TEST(ShortSpells, ApplyOnlyToTheirOwnThread) {
    EXPECT_TRUE(offers_a_rest(ShortSpells::rest_if_due));
    EXPECT_FALSE(offers_a_rest([] { std::thread(ShortSpells::rest_if_due).join(); }));
}

TEST(ShortSpells, OnlyRestsUseUpTheLeisure) {
    int offers = 0;
    const ShortSpells spells(1ms, counting(offers));
    std::this_thread::sleep_for(2ms);  // As for the disk.
    ShortSpells::rest_if_due();
    EXPECT_EQ(offers, 1);
}

TEST(ShortSpells, EndWithTheLeisure) {
    int offers = 0;
    const ShortSpells spells(1ms, counting(offers));
    constexpr int attempts = 20;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        std::this_thread::sleep_for(1ms);
        ShortSpells::rest_if_due();
    }
    EXPECT_LT(offers, attempts);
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
