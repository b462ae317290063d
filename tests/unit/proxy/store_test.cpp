// What replicas rely on when they share a store.
#include "proxy/gateway/session/sequence.hpp"
#include "tests/unit/proxy/stores.hpp"

namespace firn::proxy::ledger {
namespace {

class StoreTest : public WithEachStore {
protected:
    StoredSession save_role(const std::string& writer, std::int64_t revision_read, const std::string& role) {
        Batch::SessionChange change{.revision_read = revision_read};
        change.session.id = "s";
        change.session.context.role = role;
        Batch batch;
        batch.sessions["s"] = change;
        batch.tokens["hash"] = "s";
        store->write(batch, 0, {writer, ++changes});
        return store->session_by_token("hash").value();
    }

    std::unique_ptr<Store> store = open();
    std::int64_t changes = 0;
    const Usage::Key usage{1, "bi", "subject", "source"};
};
FIRN_FOR_EACH_STORE(StoreTest);

TEST_P(StoreTest, AChangeThatIsTriedAgainIsMadeOnce) {
    Batch batch;
    batch.totals[{1, "bi", "shape"}].statements = 1;
    const auto count_trial = [](Verdict& verdict) { ++verdict.trials; };
    for (const Stamp& stamp : {Stamp{"a", 1}, Stamp{"a", 1}, Stamp{"b", 1}, Stamp{"a", 2}, Stamp{"a", 2}}) {
        store->write(batch, 0, stamp);
        store->verdicts().add({{usage, {.spent = 1}}}, {stamp.writer + " usage", stamp.number});
        store->verdicts().update("key", count_trial, {stamp.writer + " verdict", stamp.number});
    }
    EXPECT_EQ(store->verdicts().all_totals().statements, 3);
    EXPECT_EQ(store->verdicts().usages().at(usage).spent, 3);
    EXPECT_EQ(store->verdicts().changed_since(0).at(0).trials, 3);
}

TEST_P(StoreTest, ManyVerdictsAreEachReadOnceAndTheirDiffsApart) {
    std::vector<std::string> keys;
    std::map<std::string, std::string> diffs;
    for (int number = 0; number < 501; ++number) {
        const std::string& key = keys.emplace_back(std::to_string(number));
        diffs[key] = "diff of " + key;
        store->verdicts().update(key, [&](Verdict& verdict) { verdict = {{key}, diffs[key]}; });
    }
    std::vector<std::string> seen;
    store->verdicts().each([&](const Verdict& verdict) {
        seen.push_back(verdict.subject.key);
        EXPECT_EQ(verdict.diff, "");
    });
    EXPECT_EQ(std::multiset(seen.begin(), seen.end()), std::multiset(keys.begin(), keys.end()));

    std::vector<std::string_view> wanted(keys.begin(), keys.end());
    wanted.emplace_back("deleted");
    EXPECT_EQ(store->verdicts().diffs_of(wanted), diffs);
    EXPECT_TRUE(store->verdicts().diffs_of({}).empty());
}

TEST_P(StoreTest, AChangeThatThrowsLeavesNothingAndCanBeTriedAgain) {
    const Stamp stamp{"a", 1};
    EXPECT_THROW(store->verdicts().update(
                     "key", [](Verdict&) { throw std::logic_error("no"); }, stamp),
                 std::logic_error);
    EXPECT_TRUE(store->verdicts().changed_since(0).empty());
    EXPECT_EQ(store->verdicts()
                  .update(
                      "key", [](Verdict& verdict) { verdict.trials = 7; }, stamp)
                  .trials,
              7);
}

TEST_P(StoreTest, RacingWritersLoseNoUpdateAndOverspendNoBudget) {
    std::atomic<Microcredits> granted = 0;
    std::atomic<int> leases = 0;
    race(4, [&](int writer) {
        const std::unique_ptr<Store> own = open();
        leases += own->verdicts().take_lease({"key", std::to_string(writer), 100}, 0) ? 1 : 0;
        for (int round = 0; round < 5; ++round) {
            granted += own->verdicts().reserve(usage, {.least = 4, .most = 10, .budget = 95});
            own->verdicts().update("key", [](Verdict& verdict) { ++verdict.trials; });
        }
    });
    EXPECT_EQ(granted, 95);
    EXPECT_EQ(leases, 1);
    EXPECT_EQ(store->verdicts().usages().at(usage).spent, 95);
    EXPECT_EQ(store->verdicts().changed_since(0).at(0).trials, 20);
}

TEST_P(StoreTest, ALeaseHoldsUntilItsHolderEndsItOrItExpires) {
    VerdictStore& verdicts = store->verdicts();
    EXPECT_TRUE(verdicts.take_lease({"key", "a", 100}, 0));
    EXPECT_TRUE(verdicts.take_lease({"other key", "b", 100}, 0));
    EXPECT_FALSE(verdicts.take_lease({"key", "b", 199}, 99));
    EXPECT_TRUE(verdicts.take_lease({"key", "b", 200}, 100));
    verdicts.end_lease("key", "a");
    EXPECT_FALSE(verdicts.take_lease({"key", "a", 300}, 101));
    verdicts.end_lease("key", "b");
    EXPECT_TRUE(verdicts.take_lease({"key", "a", 300}, 101));
}

TEST_P(StoreTest, ASessionIsContestedForGoodOnceAWriterOverwritesWhatItHasNotRead) {
    save_role("a", 0, "BI");
    const StoredSession second = save_role("a", 0, "FINANCE");
    EXPECT_FALSE(save_role("b", second.revision, "PUBLIC").contested);
    EXPECT_FALSE(save_role("a", 0, "PUBLIC").contested);  // Both saw the same change.
    const StoredSession lost = save_role("b", second.revision, "BI");
    EXPECT_TRUE(lost.contested);
    EXPECT_TRUE(save_role("a", lost.revision, "FINANCE").contested);
}

TEST_P(StoreTest, ASessionsSequenceOnlyGrows) {
    save_role("a", 0, "BI");
    for (const std::int64_t sequence : {5, 3}) {
        Batch batch;
        batch.sequences["s"] = sequence;
        store->write(batch, 0);
    }
    EXPECT_EQ(save_role("a", 0, "FINANCE").sequence, 5);
}

TEST_P(StoreTest, BytesThatAreNotTextHoldUpNoOtherRecord) {
    Batch batch;
    batch.totals[{1, "cut in a ch\xc3", std::string("nul\0", 4)}].statements = 1;
    batch.quarantined.push_back({"'); DROP TABLE totals; -- ?1 $1 \\ \xc3\xa9"});
    store->write(batch, 0);
    EXPECT_EQ(store->verdicts().all_totals().statements, 1);
    EXPECT_EQ(store->quarantined(0, 10).at(0).rewrite_key, batch.quarantined[0].rewrite_key);
}

TEST_P(StoreTest, ALateResumeLeavesALaterPauseInForce) {
    const auto is_paused_after = [&](bool paused, std::optional<std::int64_t> asked_at) {
        Batch batch;
        batch.paused = paused;
        batch.switched_at = asked_at;
        store->write(batch, 1000);
        return store->is_paused();
    };
    EXPECT_TRUE(is_paused_after(true, 20));
    EXPECT_TRUE(is_paused_after(true, 5));
    EXPECT_TRUE(is_paused_after(false, 10));
    EXPECT_FALSE(is_paused_after(false, 30));
    EXPECT_TRUE(is_paused_after(true, 2000));
    EXPECT_FALSE(is_paused_after(false, std::nullopt));  // The command, whatever its clock says.
    EXPECT_TRUE(is_paused_after(true, 3'600'000));
    EXPECT_FALSE(is_paused_after(false, 990));  // That pause came from a wrong clock.
}

TEST_P(StoreTest, AVerdictFromAClockThatIsBehindIsStillTheLatestChange) {
    VerdictStore& verdicts = store->verdicts();
    verdicts.update("earlier", [](Verdict&) {});
    connect()->run("UPDATE verdicts SET changed_at = changed_at + 3600000");
    const std::int64_t seen = verdicts.latest_change();
    verdicts.update("later", [](Verdict& verdict) { verdict.trials = 7; });
    ASSERT_EQ(verdicts.changed_since(seen + 1).size(), 1U);
    EXPECT_EQ(verdicts.changed_since(seen + 1)[0].trials, 7);
}

TEST(Location, NamesAServerWithoutItsPassword) {
    EXPECT_EQ(Location("postgresql://firn:secret@db:5433/ledger").name(), "postgresql://db:5433/ledger");
    EXPECT_EQ(Location("postgres://db/ledger?password=secret").name(), "postgresql://db/ledger");
    EXPECT_TRUE(Location("postgresql://").is_shared());
    EXPECT_FALSE(Location("/home/me@work/postgresql").is_shared());
}

TEST(Location, RefusesAMalformedUrlWithoutQuotingIt) {
    for (const char* const url :
         {"postgresql://u:secret%zz@db/l", "postgresql://u:a@secret@db/l", "postgresql://u:secret/a@db/l",
          "postgresql://u:1/secret@db/l", "postgresql://u:secret@[::1/l", "postgresql://db?password=a&secret",
          "postgresql://u:secret", "PostgreSQL://u:secret@db/l", "jdbc:postgresql://db?password=secret",
          "postgresql:/u:secret@db", "u:secret@db/l", "postgresql://db:5432?password=a@secret",
          "host=db password=secret"}) {
        try {
            const Location location(url);
            ADD_FAILURE() << url << " is taken for " << location.name();
        } catch (const std::invalid_argument& error) {
            EXPECT_EQ(std::string(error.what()).find("secret"), std::string::npos);
        }
    }
}

TEST(Sequence, IsCompleteOnlyUpToItsFirstGap) {
    gateway::Sequence sequence;
    for (const std::int64_t number : {0, 1, 3, 6, 1}) {
        sequence.add(number);
    }
    EXPECT_EQ(sequence.complete_to(), 1);
    sequence.add(2);
    EXPECT_EQ(sequence.complete_to(), 3);
    sequence.add_all_to(5);
    EXPECT_EQ(sequence.complete_to(), 6);
    EXPECT_FALSE(sequence.has_gap());
}

}  // namespace
}  // namespace firn::proxy::ledger
