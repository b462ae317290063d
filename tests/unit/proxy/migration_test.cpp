#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "proxy/ledger/sql/schema.hpp"
#include "tests/unit/proxy/stores.hpp"

namespace firn::proxy::ledger {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// One record of every kind. The fixtures hold these, so a value that is here must not change.
struct Samples {
    static constexpr std::int64_t day = 20'000;
    static constexpr std::int64_t time = day * 86'400'000;

    snowflake::Session session{
        .id = "session",
        .snowflake_id = "42",
        .identified = true,
        .context = {"ANALYST", "BI", "SMALL_WH", "DEMO", "PUBLIC", "Looker"},
        .parameters = {.search_path = true, .query_tag = std::nullopt},
        .placement = {"LARGE_WH", "SMALL_WH", true},
    };
    Decision decision{
        Treatment{
            .context = session.context,
            .source = {"looker", "dashboard", "7"},
            .team = "bi",
            .mode = "auto",
            .kind = "query",
            .action = Action::fell_back,
            .reason = "did_not_compile",
            .recipe = {{"qualify_dedup"}, {"inline_ctes.single_use"}, true},
            .rules = {"qualify_dedup"},
            .notes = std::make_shared<std::vector<Note>>(
                1, Note{"qualify_dedup", true, "code", "it's \"é\"", 3, 4}),
            .shape = "shape",
            .tables = {"DEMO.PUBLIC.ORDERS"},
            .hint = {"large", "spills", "It spilled.", -0.5},
        },
        Occurrence{
            .key = "decision",
            .session = "session",
            .started_at = time,
            .elapsed_ms = 1200,
            .request_id = "request",
            .query_id = "query",
            .rewrite_query_id = "rewrite",
            .rewrite_error_code = "000904",
            .other_ids = {"check"},
            .outcome = Outcome::succeeded,
        },
    };
    Quarantined quarantined{"rewrite key", "bi", "shape", "000904", time};
    SizeHistory history{
        "history", snowflake::Size::small, {{900, 10, 5}}, snowflake::Size::large, {{200, 10, 0}}, time};
    Verdict verdict{
        .subject = {"subject", "bi", "DEMO", "PUBLIC", "shape", {"qualify_dedup"}},
        .diff = "@@\n-before\n+after\n",
        .status = Verdict::Status::proven,
        .by_operator = Verdict::Override::pinned,
        .timings = {{{4000, 10, 0, 2}, {2000, 5, 0, 2}}},
        .trials = 3,
        .query_ids = {"trial"},
    };
    Usage::Key usage{day, "bi", "subject", "Looker dashboard 7"};
    Stamp stamp{"writer", 9};

    Batch batch() const {
        Batch batch;
        batch.sessions[session.id] = {session, 0};
        batch.sequences[session.id] = 12;
        batch.tokens["token hash"] = session.id;
        batch.decisions[decision.key] = {static_cast<const Occurrence&>(decision), text_of(decision)};
        batch.quarantined = {quarantined};
        batch.totals[{day, "bi", "shape"}] = {6, 5, 4, 3, 2, 1};
        batch.size_histories[history.key] = history;
        batch.paused = true;
        return batch;
    }

    void write_to(Store& store) const {
        store.write(batch(), time, stamp);
        store.verdicts().update(verdict.subject.key, [&](Verdict& stored) { stored = verdict; });
        store.verdicts().add({{usage, {5, 4, 3, 2, 1}}});
        store.verdicts().take_lease({"subject", "writer", time + 1}, time);
    }

    void expect_in(Store& store) const {
        const StoredSession stored = store.session_by_token("token hash").value();
        EXPECT_EQ(stored.session, session);
        EXPECT_EQ(std::tuple(stored.writer, stored.revision, stored.sequence), std::tuple("writer", 1, 12));
        EXPECT_EQ(to_json(store.decision_by_key("decision").value()), to_json(decision));
        for (const char* const id : {"query", "rewrite", "check"}) {
            EXPECT_EQ(store.decision_by_query_id(id).value().key, "decision");
        }
        EXPECT_THAT(store.quarantined(0, 10),
                    testing::ElementsAre(testing::FieldsAre("rewrite key", "bi", "shape", "000904", time)));
        EXPECT_EQ(to_json(store.size_histories(10).at(0)), to_json(history));
        EXPECT_TRUE(store.is_paused());
        EXPECT_EQ(to_json(store.verdicts().changed_since(0).at(0)), to_json(verdict));
        EXPECT_THAT(store.verdicts().usages().at(usage), testing::FieldsAre(5, 4, 3, 2, 1));
        EXPECT_FALSE(store.verdicts().take_lease({"subject", "another", time + 1}, time));
        store.write(batch(), time, stamp);  // Its stamp is known, so it adds nothing.
        EXPECT_THAT(store.verdicts().all_totals(), testing::FieldsAre(6, 5, 4, 3, 2, 1));
    }
};

/// Not a test: tests/replicas/make_fixtures.py runs it.
TEST(Fixture, DISABLED_Write) {
    const char* const state = std::getenv("FIRN_STATE");
    ASSERT_NE(state, nullptr);
    Samples().write_to(*Location(state).open(Access::read_write));
}

class MigrationTest : public WithEachStore {
protected:
    std::vector<const char*> followed_by(std::initializer_list<const char*> later) const {
        std::vector<const char*> migrations(all_migrations().begin(), all_migrations().end());
        migrations.insert(migrations.end(), later);
        return migrations;
    }

    const std::int64_t newest = std::ssize(all_migrations());
};
FIRN_FOR_EACH_STORE(MigrationTest);

TEST_P(MigrationTest, ALedgerOfEveryVersionOpensWithAllItsRecords) {
    for (std::int64_t version = 1; version <= newest; ++version) {
        const std::string path =
            "tests/replicas/fixtures/" + GetParam() + "-" + std::to_string(version) + ".sql";
        SCOPED_TRACE(path);
        std::ostringstream dump;
        ASSERT_TRUE(dump << std::ifstream(path).rdbuf()) << "run python -m tests.replicas.make_fixtures";
        const TemporaryFolder own_folder;
        const Location old = new_location(own_folder);
        old.connect(Access::read_write)->script(dump.str());
        EXPECT_EQ(old.connect(Access::read_only)->version(), version);
        Samples().expect_in(*old.open(Access::read_write));
    }
}

TEST_P(MigrationTest, LaterMigrationsKeepTheRecordsAndRunOnceEach) {
    Samples().write_to(*open());
    const auto later = followed_by({"CREATE TABLE later (n BIGINT)", "INSERT INTO later VALUES (1)"});
    EXPECT_THAT([&] { require_current(*connect(), later); },
                ThrowsMessage<std::runtime_error>(HasSubstr("older version of firn")));
    race(4, [&](int) { migrate(*connect(), later); });
    EXPECT_EQ(connect()->version(), newest + 2);
    EXPECT_EQ(connect()->integer("SELECT count(*) FROM later"), 1);
    Store store(connect());
    Samples().expect_in(store);
}

TEST_P(MigrationTest, ProcessesThatStartAtOnceAllGetTheLedger) {
    race(4, [&](int) { EXPECT_FALSE(open()->is_paused()); });
}

TEST_P(MigrationTest, AMigrationThatFailsChangesNothing) {
    open();
    EXPECT_THROW(migrate(*connect(), followed_by({"DROP TABLE switches", "not SQL"})), std::runtime_error);
    EXPECT_FALSE(location.open(Access::read_only)->is_paused());
}

TEST_P(MigrationTest, ALedgerFromANewerVersionIsRefusedAndLeftAlone) {
    migrate(*connect(), followed_by({"CREATE TABLE later (n BIGINT)"}));
    for (const Access access : {Access::read_only, Access::read_write}) {
        EXPECT_THAT([&] { location.open(access); },
                    ThrowsMessage<std::runtime_error>(HasSubstr("was written by a newer version of firn")));
    }
    EXPECT_EQ(connect()->version(), newest + 1);
}

TEST_P(MigrationTest, ReadingCreatesNoLedger) {
    EXPECT_EQ(connect()->version(), 0);
    EXPECT_THAT([&] { location.open(Access::read_only); },
                ThrowsMessage<std::runtime_error>(HasSubstr("holds no ledger")));
}

}  // namespace
}  // namespace firn::proxy::ledger
