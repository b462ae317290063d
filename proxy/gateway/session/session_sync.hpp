// Keeps this replica from acting on a copy of a session that another replica has outdated.
//
// A statement whose number follows the last one known here needs no read: no other replica has had one
// between. For any other, the ledger must account for all that came before, or the statement is only
// observed. All but `before_answering` are only for a caller that `applies_to` accepts.
#pragma once

#include "proxy/gateway/submission.hpp"

namespace firn::proxy::gateway {

class SessionSync {
public:
    SessionSync(snowflake::Channel& /*channel*/, Sessions& sessions, ledger::Ledger& ledger)
        : sessions_(sessions), ledger_(ledger) {}

    bool applies_to(const Caller& caller) const {
        return ledger_.is_shared() && caller.shared && caller.session.identified;
    }

    /// Brings the caller's session up to date, and fills in the caller's `view`.
    Task<> catch_up(Submission& submission);
    /// Once what the text alone tells of the session has been saved. The statement then counts as known.
    void count(const Submission& submission);
    /// After a wait, in which the session may have changed through another replica.
    Task<> read_again(Submission& submission);
    /// Writes what a retry at another replica must find.
    Task<> before_sending(const Submission& submission, const Statement& statement);
    /// Writes what a poll or the next statement must find, at another replica or after a crash.
    Task<> before_answering(const Caller& caller, snowflake::Reply::State state);

private:
    Task<bool> read_up_to(const Submission& submission, std::optional<std::int64_t> number);
    Task<> publish(const Caller& caller);

    Sessions& sessions_;
    ledger::Ledger& ledger_;
};

}  // namespace firn::proxy::gateway
