// When the client's own text follows a rewrite that failed, and when it must not.
#include "tests/unit/proxy/gateway/fixture.hpp"

namespace firn::proxy::gateway {
namespace {

TEST_F(GatewayTest, AWriteCancelledWhileItIsCompiledIsNeverSent) {
    std::string abort_reply;
    snowflake.meanwhile = [&] { abort_reply = abort("id"); };
    EXPECT_EQ(json::Document(submit(costly_write, "id"))["code"].string(), "000604");
    EXPECT_TRUE(json::Document(abort_reply)["success"].is_true());
    submit(costly_write, "id");
    ASSERT_EQ(snowflake.received.size(), 2U);  // The check and the abort.
    EXPECT_TRUE(json::Document(snowflake.received[0].body)["describeOnly"].is_true());
}

TEST_F(GatewayTest, AQueryCancelledBeforeItsFallbackIsNotSentAgain) {
    snowflake.replies = {compile_error};
    snowflake.meanwhile = [&] { abort("id"); };
    EXPECT_EQ(json::Document(submit("select costly", "id"))["code"].string(), "000604");
    submit("select costly", "id");
    EXPECT_EQ(snowflake.received.size(), 2U);  // The rewrite and the abort.
}

TEST_F(GatewayTest, AWriteThatFailsToCompileAfterItsCheckIsNotSentAgain) {
    snowflake.replies = {success, compile_error};
    const json::Document reply(submit(costly_write));
    EXPECT_EQ(snowflake.received.size(), 2U);
    EXPECT_TRUE(reply["message"].string().starts_with("firn sent a rewrite"));
    EXPECT_EQ(reply["code"].string(), "000904");
    submit(costly_write);
    EXPECT_EQ(last_sent(), costly_write);
}

TEST_F(GatewayTest, AWriteGoesAsWrittenUnlessItsCheckPlainlySucceeds) {
    for (const std::string& reply :
         {running, std::string("<html>"), std::string(R"({"success":false,"code":"7"})")}) {
        snowflake.replies = {reply};
        submit(costly_write);
        EXPECT_EQ(last_sent(), costly_write);
        EXPECT_EQ(logged("reason"), "compile_check_failed");
    }
}

TEST_F(GatewayTest, AnotherSessionsPollNeverRunsTheClientsText) {
    snowflake.replies = {running};
    submit("select costly");
    log_in("other", "BOB", "2");
    snowflake.replies = {compile_error};
    call("GET", "/queries/slow/result");
    EXPECT_EQ(snowflake.received.size(), 1U);
}

TEST_F(GatewayTest, NoFallbackIntoASchemaThatHasChangedMeanwhile) {
    snowflake.replies = {running, R"({"success":true,"data":{"finalSchemaName":"OTHER"}})", compile_error};
    submit("select costly");
    submit("use schema other");
    EXPECT_NE(call("GET", "/queries/slow/result").find("firn sent a rewrite"), std::string::npos);
    EXPECT_EQ(snowflake.received.size(), 3U);
}

TEST_F(GatewayTest, AnErrorThatCannotBePrefacedIsRelayedAsItIs) {
    for (const std::string message : {R"("line 1: \ud83d")", "\"line 1: \xff\"", R"({"text":"line 1"})"}) {
        const std::string failure = R"({"success":false,"code":"000904","message":)" + message + "}";
        const std::string schema = random_uuid();  // The last one's rewrite is quarantined.
        const std::string moved = R"({"success":true,"data":{"finalSchemaName":")" + schema + "\"}}";
        snowflake.replies = {running, moved, failure};
        submit("select costly");
        ASSERT_EQ(last_sent(), "select cheap");
        submit("use schema other");
        EXPECT_EQ(call("GET", "/queries/slow/result"), failure);
    }
}

}  // namespace
}  // namespace firn::proxy::gateway
