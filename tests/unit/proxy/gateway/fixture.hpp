// A gateway without a network, for races, a faulty rewriter, and replies that the stand-in never gives.
#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "proxy/gateway/gateway.hpp"
#include "proxy/policy/loader.hpp"
#include "tests/unit/proxy/fakes.hpp"

namespace firn::proxy::gateway {

inline const std::string success = R"({"success":true,"data":{"queryId":"done"}})";
inline const std::string running = R"({"success":true,"code":"333333","data":{"queryId":"slow"}})";
inline const std::string compile_error =
    R"({"success":false,"code":"000904","message":"error line 1 near 'secret'","data":{"queryId":"bad"}})";
inline const std::string costly_write = "insert into t select costly from u";

/// Turns the word "costly" into "cheap".
inline Result fake_rewrite(std::string_view sql, const Options& options) {
    Result result;
    result.status = Status::unchanged;
    result.sql = sql;
    result.shape = result.shape_after = "shape";
    if (const std::size_t at = sql.find("costly"); at != std::string_view::npos) {
        result.status = Status::rewritten;
        result.sql.replace(at, 6, "cheap");
        result.rules = *options.rules;
    }
    return result;
}

struct FakeSnowflake final : net::Handler {
    struct Received {
        std::string target;
        std::string body;
        std::string sql;
    };

    Task<net::Response> handle(net::Request& request) override {
        const std::string& body = request.body.bytes;
        received.push_back({request.target, body, std::string(json::Document(body)["sqlText"].string())});
        std::string reply = success;
        if (!replies.empty()) {
            reply = replies.front();
            replies.pop_front();
        }
        if (const auto action = std::exchange(meanwhile, nullptr)) {
            action();
        }
        co_return net::make_response(200, "application/json", reply);
    }

    std::deque<std::string> replies;
    std::function<void()> meanwhile;  ///< Runs once, while the next request is waiting for its reply.
    std::vector<Received> received;
};

class GatewayTest : public testing::Test {
protected:
    GatewayTest() {
        start();
        log_in("token", "ANN", "1");
    }

    /// As a new process would, with only the ledger's file left.
    void start(const std::string& policy = "team: a\nmode: enforce\nwrites: true") {
        gateway.reset();
        ledger.emplace(server_opener(ledger::Location(folder.path)), std::make_unique<InlineWorkers>(),
                       ledger::LedgerSettings(), log, counters);
        AnalyzerSettings settings;
        settings.rewrite = [this](std::string_view sql, const Options& given) {
            return rewrite(sql, options = given);
        };
        auto owned = std::make_unique<InlineWorkers>();
        rewriter_workers = owned.get();
        analyzer.emplace(settings, std::move(owned), counters);
        gateway.emplace(GatewaySettings(), channel, *analyzer, *ledger, no_trials, log, counters);
        use_policy(policy);
    }

    void restart_with_another_rewriter() {
        rewrite = [](std::string_view sql, const Options& given) {
            Result result = fake_rewrite(sql, given);
            result.shape_after = "another";
            return result;
        };
        start();
    }

    void use_policy(const std::string& text) {
        gateway->set_policies(policy::load_files({{"a.yaml", text}}).policies);
    }

    net::Request request_for(const std::string& method, const std::string& target,
                             const std::string& body) const {
        net::Request request;
        request.method = method;
        request.target = target;
        request.headers.add("Authorization", "Snowflake Token=\"" + token + "\"");
        request.body.bytes = body;
        return request;
    }

    std::string call(const std::string& method, const std::string& target, const std::string& body = "") {
        net::Request request = request_for(method, target, body);
        return run(gateway->handle(request)).body.bytes;
    }

    void log_in(const std::string& new_token, const std::string& user, const std::string& session_id) {
        token = new_token;
        snowflake.replies = {R"({"success":true,"data":{"token":")" + token + R"(","sessionId":)" +
                             session_id + "}}"};
        call("POST", "/session/v1/login-request", R"({"data":{"LOGIN_NAME":")" + user + "\"}}");
        snowflake.received.clear();
    }

    std::string submit(const std::string& sql, const std::string& request_id = random_uuid()) {
        return call("POST", "/queries/v1/query-request?requestId=" + request_id,
                    R"({"sqlText":)" + json::quote(sql) + "}");
    }

    std::string abort(const std::string& request_id) {
        return call("POST", "/queries/v1/abort-request", R"({"requestId":")" + request_id + "\"}");
    }

    std::string last_sent() const { return snowflake.received.back().sql; }
    std::string logged(const char* field) const {
        return json::Document(log.statements.back())[field].text();
    }

    TemporaryFolder folder;
    MemoryLog log;
    Counters counters;
    FakeSnowflake snowflake;
    NoTrials no_trials;
    InlineWorkers body_workers;
    InlineWorkers* rewriter_workers = nullptr;
    snowflake::Channel channel{snowflake, body_workers};
    std::function<Result(std::string_view, const Options&)> rewrite = fake_rewrite;
    Options options;  ///< What the rewriter was last given.
    std::optional<ledger::Ledger> ledger;
    std::optional<Analyzer> analyzer;
    std::optional<Gateway> gateway;
    std::string token;
};

}  // namespace firn::proxy::gateway
