// A request id that arrives again must not run a second text.
#include "tests/unit/proxy/gateway/fixture.hpp"

namespace firn::proxy::gateway {
namespace {

TEST_F(GatewayTest, ARetryIgnoresANewPolicy) {
    submit("select costly", "id");
    use_policy("team: a\nmode: off");
    submit("select costly", "id");
    EXPECT_EQ(last_sent(), "select cheap");
    EXPECT_EQ(logged("retry"), "true");
    EXPECT_NE(counters.metrics.exposition({}).find(R"({action="rewritten",team="a"} 1)"), std::string::npos);
}

TEST_F(GatewayTest, OfTwoRacingAttemptsTheFirstToDecideWins) {
    // The first attempt's check fails, but only after the second has sent the rewrite.
    snowflake.replies = {compile_error};
    snowflake.meanwhile = [&] { submit(costly_write, "id"); };
    submit(costly_write, "id");
    ASSERT_EQ(snowflake.received.size(), 4U);
    EXPECT_EQ(snowflake.received[3].body, snowflake.received[2].body);
}

TEST_F(GatewayTest, ARetryWhoseRewriteCannotBeRepeatedGoesAsWritten) {
    submit("select costly", "id");
    restart_with_another_rewriter();
    submit("select costly", "id");
    EXPECT_EQ(last_sent(), "select costly");
    EXPECT_EQ(logged("reason"), "not_reproducible");
}

TEST_F(GatewayTest, ARetryAsWrittenFallsBackFromTheCompileErrorOfTheLostRewrite) {
    submit("select costly", "id");
    restart_with_another_rewriter();
    snowflake.replies = {compile_error};
    submit("select costly", "id");
    EXPECT_EQ(snowflake.received.back().target.find("requestId=id"), std::string::npos);
    EXPECT_EQ(last_sent(), "select costly");
}

TEST_F(GatewayTest, ARetryAsWrittenAlsoFallsBackWhenThatErrorArrivesOnAPoll) {
    submit("select costly", "id");
    restart_with_another_rewriter();
    snowflake.replies = {running, compile_error};
    submit("select costly", "id");
    EXPECT_EQ(call("GET", "/queries/slow/result"), success);
    EXPECT_EQ(last_sent(), "select costly");
    EXPECT_EQ(logged("action"), "fell_back");
}

TEST_F(GatewayTest, OtherTextUnderAnOldRequestIdIsNotReplacedByTheOldRewrite) {
    submit("select costly", "id");
    submit("select 1", "id");
    EXPECT_EQ(last_sent(), "select 1");
}

TEST_F(GatewayTest, OtherTextUnderTheIdOfAFallbackFetchesTheFallback) {
    snowflake.replies = {compile_error};
    submit("select costly", "id");
    submit("select 1", "id");
    EXPECT_EQ(last_sent(), "select 1");
    EXPECT_EQ(snowflake.received[2].target, snowflake.received[1].target);
}

TEST_F(GatewayTest, RequestIdsOfOneSessionMeanNothingInAnother) {
    snowflake.replies = {compile_error};
    submit("select costly", "id");
    log_in("other", "BOB", "2");
    submit("select 1", "id");
    EXPECT_TRUE(snowflake.received.back().target.ends_with("requestId=id"));
}

}  // namespace
}  // namespace firn::proxy::gateway
