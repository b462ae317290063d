#include "proxy/gateway/record/recent_statements.hpp"

#include <gtest/gtest.h>

namespace firn::proxy::gateway {
namespace {

using ledger::Outcome;

Statement statement_with(const std::string& key, Outcome outcome) {
    Progress progress{.decided = true, .text_hash = 7};
    progress.decision.key = key;
    progress.decision.team = "bi";
    progress.decision.action = ledger::Action::rewritten;
    progress.decision.outcome = outcome;
    return std::make_shared<Guarded<Progress>>(std::move(progress));
}

/// Returns whether it left memory as a whole record.
bool add_and_pack(RecentStatements& recent, const std::string& key, Statement fresh) {
    Statement statement = recent.find_or_put(key, std::move(fresh));
    const std::weak_ptr<Guarded<Progress>> whole = statement;
    recent.pack(std::move(statement));
    return whole.expired();
}

TEST(RecentStatements, ARetryFindsAPackedStatementAsItWas) {
    RecentStatements recent(mib);
    Statement first = statement_with("k", Outcome::failed);
    const auto analysis = std::make_shared<Analysis>();
    analysis->notes = std::make_shared<std::vector<Note>>();
    first->lock()->analysis = analysis;
    first->lock()->aborted = true;
    const std::string record = to_json(first->copy().decision);
    ASSERT_TRUE(add_and_pack(recent, "k", std::move(first)));

    const Statement retry = recent.find_or_put("k", statement_with("k", Outcome::pending));
    const Progress found = retry->copy();
    EXPECT_EQ(to_json(found.decision), record);
    EXPECT_EQ(found.analysis, analysis);
    EXPECT_EQ(found.text_hash, 7U);
    EXPECT_TRUE(found.decided && found.aborted);
    EXPECT_EQ(recent.find("k"), retry);
}

TEST(RecentStatements, OneThatIsPendingOrInUseStaysWhole) {
    RecentStatements recent(mib);
    EXPECT_FALSE(add_and_pack(recent, "pending", statement_with("pending", Outcome::pending)));
    const Statement other_attempt = statement_with("in use", Outcome::succeeded);
    add_and_pack(recent, "in use", other_attempt);
    EXPECT_EQ(recent.find("in use"), other_attempt);
}

TEST(RecentStatements, ThoseInUseAreNeverForgottenAndOthersStillAre) {
    RecentStatements recent(3 * bytes_of(Progress()));
    std::vector<Statement> running;
    for (int number = 0; number < 20; ++number) {
        const std::string key = std::to_string(number);
        running.push_back(recent.find_or_put(key, statement_with(key, Outcome::pending)));
    }
    for (int number = 0; number < 1000; ++number) {
        const std::string key = "unanswered " + std::to_string(number);
        recent.find_or_put(key, statement_with(key, Outcome::pending));
    }
    for (const Statement& statement : running) {
        EXPECT_EQ(recent.find(statement->copy().decision.key), statement);
    }
    EXPECT_LT(recent.bytes(), 40 * bytes_of(Progress()));
}

TEST(RecentStatements, TheOldestAreForgottenAndARetryMakesOneNew) {
    const std::size_t each = bytes_of(Progress());
    RecentStatements recent(3 * each);
    for (const char* const key : {"retried", "old", "retried", "newer", "newest"}) {
        add_and_pack(recent, key, statement_with(key, Outcome::succeeded));
    }
    EXPECT_EQ(recent.bytes(), 3 * each);
    EXPECT_FALSE(recent.find("old"));
    EXPECT_TRUE(recent.find("retried"));
}

}  // namespace
}  // namespace firn::proxy::gateway
