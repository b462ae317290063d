// Follows drivers' sessions from login to logout. They are kept by the hash of their token, here and in the
// ledger.
#pragma once

#include "proxy/gateway/session/session_copies.hpp"
#include "proxy/ledger/ledger.hpp"
#include "proxy/snowflake/channel.hpp"
#include "proxy/snowflake/login.hpp"

namespace firn::proxy::gateway {

class Sessions {
public:
    /// `account` holds the parameters that each session starts with.
    Sessions(snowflake::Channel& channel, ledger::Ledger& ledger, snowflake::Parameters account);

    /// Fills in `login`, whose session gets an id if Snowflake accepts it.
    Task<net::Response> login(net::Request& request, snowflake::Login& login);
    Task<net::Response> renew(net::Request& request);
    Task<net::Response> logout(net::Request& request);

    /// A token whose login firn never saw gets a session that is not `identified`.
    Task<SharedSession> find(std::string token);
    /// Applies the change from `before` to `after`, and nothing else: the session may have moved on
    /// meanwhile.
    void update(const SharedSession& shared, const snowflake::Session& before,
                const snowflake::Session& after);
    /// Calls `make` with the session as it is now, under its lock.
    void change(const SharedSession& shared, const std::function<void(snowflake::Session&)>& make);
    /// For a caller that holds the lock, and found the session as `before`.
    void save_if_changed(OpenSession& open, const snowflake::Session& before);

    /// Takes in what other replicas have saved. False if the ledger does not answer, or lacks the session.
    Task<bool> refresh(SharedSession shared, std::string token);
    /// Waits, for a bounded time, until all that was saved would outlast a crash, and other replicas can read
    /// it.
    Task<bool> publish(SharedSession shared);

    const snowflake::Parameters& account_parameters() const { return account_; }
    std::size_t bytes() const { return copies_.bytes(); }

private:
    void save(OpenSession& open);
    void link(const std::string& token, const SharedSession& shared);

    snowflake::Channel& channel_;
    ledger::Ledger& ledger_;
    const snowflake::Parameters account_;
    SessionCopies copies_;
};

}  // namespace firn::proxy::gateway
