// The life of a statement: its submission, the polls for its result, and its cancellation.
#pragma once

#include "proxy/gateway/fallback.hpp"
#include "proxy/gateway/plan/planner.hpp"
#include "proxy/gateway/record/recorder.hpp"
#include "proxy/gateway/session/session_changes.hpp"
#include "proxy/gateway/session/session_sync.hpp"
#include "proxy/gateway/session/turn.hpp"
#include "proxy/gateway/stale_rewrites.hpp"

namespace firn::proxy::gateway {

class Statements {
public:
    Statements(snowflake::Channel& channel, Sessions& sessions, SessionSync& sync, Planner& planner,
               Router& router, Tracker& tracker, Recorder& recorder, Duration head_start = usual_head_start)
        : channel_(channel),
          sessions_(sessions),
          sync_(sync),
          planner_(planner),
          router_(router),
          tracker_(tracker),
          recorder_(recorder),
          head_start_(head_start) {}

    Task<net::Response> submit(net::Request& http, snowflake::Api api);
    Task<net::Response> poll(net::Request& http, const snowflake::Route& route);
    Task<net::Response> abort(net::Request& http);
    /// Relays a call that names a query, pointed at the client's text if that was sent in its rewrite's
    /// place.
    Task<net::Response> relay_about_query(net::Request& http, const snowflake::Route& route);
    /// After the session's held statements, which would otherwise find it closed.
    Task<net::Response> log_out(net::Request& http);

private:
    using Answer = snowflake::Answer;

    /// Fills in `caller`, which has its `api`.
    Task<> identify(const net::Request& http, Caller& caller);
    Task<> read(Submission& submission);
    Task<> wait_for_turn(Submission& submission, const Statement& statement, Turn& turn);
    Task<std::optional<net::Response>> decide(Submission& submission, const Statement& statement, Turn& turn);
    Task<std::optional<net::Response>> check(Submission& submission, const Statement& statement, Turn& turn,
                                             Plan& plan);
    void watch_again(const Submission& submission, const Statement& statement);
    Recourse reconsider(const Submission& submission, const Statement& statement, Turn& turn);
    Task<Answer> send(Submission& submission, const Statement& statement, Recourse recourse, Turn& turn);
    Task<std::shared_ptr<const Analysis>> repeated_rewrite(const Submission& submission,
                                                           const Statement& statement);
    net::Response conclude(const Statement& statement, Answer answer, const Submission* submitted);

    snowflake::Channel& channel_;
    Sessions& sessions_;
    SessionSync& sync_;
    Planner& planner_;
    Router& router_;
    Tracker& tracker_;
    Recorder& recorder_;
    const Duration head_start_;
    SessionChanges changes_{channel_, sessions_};
    Fallback fallback_{channel_, sessions_, sync_, changes_, recorder_};
};

}  // namespace firn::proxy::gateway
