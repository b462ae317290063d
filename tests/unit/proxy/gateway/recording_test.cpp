// When a statement reaches the log and the ledger.
#include "tests/unit/proxy/gateway/fixture.hpp"

namespace firn::proxy::gateway {
namespace {

TEST_F(GatewayTest, AStatementThatNobodyPollsIsLoggedInTheEnd) {
    snowflake.replies = {running};
    submit("select costly");
    gateway->give_up_on_abandoned(Clock::now() - std::chrono::hours(1));
    EXPECT_TRUE(log.statements.empty());
    gateway->give_up_on_abandoned(Deadline::max());
    ASSERT_EQ(log.statements.size(), 1U);
    EXPECT_EQ(logged("query_id") + " " + logged("outcome"), "slow unknown");
}

TEST_F(GatewayTest, AStatementThatHasEndedIsNotFollowedForAReplyThatWasLost) {
    const auto lose_the_reply = [&](const std::string& request_id) {
        snowflake.meanwhile = [] { throw net::Error(net::Error::Kind::broken, "reset"); };
        EXPECT_THROW(submit("select costly", request_id), net::Error);
    };
    const auto bytes_that_giving_up_frees = [&] {
        const std::size_t before = gateway->statement_bytes();
        gateway->give_up_on_abandoned(Deadline::max());
        return before - gateway->statement_bytes();
    };
    lose_the_reply("first");
    submit("select costly", "first");
    EXPECT_EQ(bytes_that_giving_up_frees(), 0U);

    lose_the_reply("first");
    EXPECT_EQ(bytes_that_giving_up_frees(), 0U);

    lose_the_reply("never-retried");
    EXPECT_GT(bytes_that_giving_up_frees(), 0U);
    EXPECT_EQ(logged("request_id") + " " + logged("outcome"), "never-retried unknown");
}

TEST_F(GatewayTest, AQueryIsReportedAfterItsReplyButBeforeARetryChangesIt) {
    snowflake.replies = {success, R"({"success":true,"data":{"queryId":"afresh"}})"};
    std::vector<std::size_t> lines_at_reply;
    run_on_a_loop([&]() -> Task<> {
        for (int attempt = 0; attempt < 2; ++attempt) {
            net::Request request = request_for("POST", "/queries/v1/query-request?requestId=id",
                                               R"({"sqlText":"select costly"})");
            co_await gateway->handle(request);
            lines_at_reply.push_back(log.statements.size());
        }
    });
    EXPECT_EQ(lines_at_reply, (std::vector<std::size_t>{0, 1}));
    ASSERT_EQ(log.statements.size(), 2U);
    EXPECT_EQ(json::Document(log.statements.front())["query_id"].text(), "done");
    EXPECT_EQ(logged("query_id"), "afresh");
    ASSERT_TRUE(run(ledger->flush()));
    const auto store = ledger::Location(folder.path).open(ledger::Access::read_only);
    std::vector<std::string> stored;
    store->latest_decisions(10,
                            [&](const ledger::Decision& decision) { stored.push_back(decision.query_id); });
    EXPECT_EQ(stored, std::vector<std::string>{"afresh"});
}

TEST_F(GatewayTest, APollFindsAnAsyncQueryThatTheLedgerDoesNotHaveYet) {
    snowflake.replies = {running, R"({"success":true,"data":{"queryId":"slow"}})"};
    run_on_a_loop([&]() -> Task<> {
        net::Request submission = request_for("POST", "/queries/v1/query-request?requestId=id",
                                              R"({"sqlText":"select 1","asyncExec":true})");
        co_await gateway->handle(submission);
        net::Request poll = request_for("GET", "/queries/slow/result", "");
        co_await gateway->handle(poll);
    });
    ASSERT_TRUE(run(ledger->flush()));
    const std::optional<ledger::Decision> stored = run(ledger->decision_by_query_id("slow"));
    EXPECT_EQ(stored.value_or(ledger::Decision()).outcome, ledger::Outcome::succeeded);
}

TEST_F(GatewayTest, AWriteIsReportedBeforeItsReply) {
    run_on_a_loop([&]() -> Task<> {
        net::Request request =
            request_for("POST", "/queries/v1/query-request?requestId=id", R"({"sqlText":"delete from t"})");
        co_await gateway->handle(request);
        EXPECT_EQ(log.statements.size(), 1U);
    });
}

}  // namespace
}  // namespace firn::proxy::gateway
