// Follows drivers' sessions from login to logout. They are kept by the hash of their token, here and in the
// ledger.
#pragma once

#include "proxy/base/guarded.hpp"
#include "proxy/base/lru_cache.hpp"
#include "proxy/ledger/ledger.hpp"
#include "proxy/snowflake/channel.hpp"
#include "proxy/snowflake/login.hpp"

namespace firn::proxy::gateway {

struct OpenSession {
    snowflake::Session session;
    /// When this process first met it, if another process saw its login or none did.
    std::optional<Deadline> met_at;
    std::int64_t revision_read = 0;
};
using SharedSession = std::shared_ptr<Guarded<OpenSession>>;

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

    const snowflake::Parameters& account_parameters() const { return account_; }
    std::size_t bytes() const { return identified_.bytes() + unknown_.bytes(); }

private:
    void link(const std::string& token, const SharedSession& shared);

    snowflake::Channel& channel_;
    ledger::Ledger& ledger_;
    const snowflake::Parameters account_;
    LruCache<Guarded<OpenSession>> identified_{32 * mib};
    /// Apart, so that made-up tokens cannot push real sessions out.
    LruCache<Guarded<OpenSession>> unknown_{2 * mib};
};

}  // namespace firn::proxy::gateway
