// What replies, logins and renewals may change about a session.
#include "tests/unit/proxy/gateway/fixture.hpp"

namespace firn::proxy::gateway {
namespace {

std::string reporting_abort_on_error(const std::string& value) {
    return R"({"success":true,"data":{"parameters":[{"name":"TRANSACTION_ABORT_ON_ERROR","value":)" + value +
           "}]}}";
}

TEST_F(GatewayTest, AReplyThatOvertakesAnAlterSessionDoesNotUndoIt) {
    snowflake.replies = {reporting_abort_on_error("true"), reporting_abort_on_error("false")};
    snowflake.meanwhile = [&] { submit("select 1"); };
    submit("alter session set transaction_abort_on_error = true");
    submit("select costly");
    EXPECT_EQ(last_sent(), "select costly");
}

TEST_F(GatewayTest, TheResultOfAnOlderQueryDoesNotUndoAnAlterSession) {
    snowflake.replies = {running, reporting_abort_on_error("true"), reporting_abort_on_error("false")};
    submit("select 1");
    submit("alter session set transaction_abort_on_error = true");
    call("GET", "/queries/slow/result");
    submit("select costly");
    EXPECT_EQ(last_sent(), "select costly");
}

TEST_F(GatewayTest, AnyReplyMayReportAParameterAndAnAltersOwnMayReportItsDefault) {
    snowflake.replies = {reporting_abort_on_error("true")};
    submit("call sets_it()");
    submit("select costly");
    EXPECT_EQ(last_sent(), "select costly");
    snowflake.replies = {reporting_abort_on_error("false")};
    submit("alter session unset transaction_abort_on_error");
    submit("select costly");
    EXPECT_EQ(last_sent(), "select cheap");
}

TEST_F(GatewayTest, ARenewalCannotAdoptAnotherSession) {
    snowflake.replies = {R"({"success":true,"data":{"sessionToken":"new","sessionId":2}})"};
    call("POST", "/session/token-request", R"({"oldSessionToken":"token"})");
    token = "new";
    submit("select costly");
    EXPECT_EQ(logged("reason") + logged("user"), "unknown_session");
}

TEST_F(GatewayTest, ALoginThatNamesTwoUsersIdentifiesNobody) {
    log_in("other", R"(ANN","LOGIN_NAME":"BOB)", "2");
    submit("select costly");
    EXPECT_EQ(logged("reason") + logged("user"), "unknown_session");
}

TEST_F(GatewayTest, MadeUpTokensCannotPushOutRealSessions) {
    const std::string real = token;
    for (int i = 0; i < 8000; ++i) {
        token = "made-up-" + std::to_string(i);
        call("POST", "/queries/v1/abort-request", "{}");
    }
    EXPECT_LE(gateway->session_bytes(), 2 * mib + 4 * kib);
    token = real;
    submit("select costly");
    EXPECT_EQ(logged("user"), "ANN");
}

}  // namespace
}  // namespace firn::proxy::gateway
