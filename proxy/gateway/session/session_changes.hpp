// Keeps firn's copy of a session true to Snowflake's, or else marks it as in doubt.
//
// A statement that may change the session is pending from before it is sent until it is known to have ended.
// Replies can overtake each other, or repeat an old one. So only a reply that no change can have outdated
// ends the doubt.
#pragma once

#include "proxy/gateway/submission.hpp"

namespace firn::proxy::gateway {

class SessionChanges {
public:
    enum class Retry { may_come, none };

    SessionChanges(snowflake::Channel& channel, Sessions& sessions)
        : channel_(channel), sessions_(sessions) {}

    /// Assumes the worst of the statement before it is sent: the session's next may not wait for its reply.
    Task<> expect(Submission& submission, const Statement& statement);
    /// Before DDL is sent: notes the temporary objects that it may create or rename.
    void expect_temporaries(const Caller& caller, const shadow::Effects& effects);
    /// For a statement that firn answers by itself, and so does not send.
    void withdraw(const Caller& caller, Retry retry = Retry::may_come);
    /// Sends a statement or a poll, and learns from the reply. `sql` is the statement's, if it has an ALTER.
    Task<snowflake::Answer> ask(const Caller& caller, net::Request& http, std::string_view sql = {});
    /// Learns from the client's own call for a pending statement's status whether it has ended. Calls
    /// `on_end`, which may be null, if any statement has.
    Task<net::Response> relay_about_query(const Caller& caller, net::Request& http,
                                          const std::string& query_id, const std::function<void()>& on_end);
    /// Asks Snowflake, in the background, whether the pending statements have ended.
    void inquire(const Submission& submission);

private:
    /// The session as a call found it, and as its reply reports it.
    struct Report {
        snowflake::Session before;
        snowflake::Session after;
        std::uint64_t disturbances_before = 0;
    };

    Task<> assume_the_worst(Submission& submission, bool has_ended_before);
    void mark_session(Caller& caller, const snowflake::Parameters& worst, bool has_ended_before);
    void drop_ended(const SharedSession& shared);
    void take_in(const Caller& caller, Report& report, const snowflake::Answer& answer);
    Task<> follow_to_their_end(SharedSession shared, std::vector<std::string> query_ids,
                               std::string authorization);
    Task<net::Response> ask_for_status(net::Request& http, std::function<void()> on_end);

    snowflake::Channel& channel_;
    Sessions& sessions_;
};

}  // namespace firn::proxy::gateway
