// Follows drivers' sessions from login to logout. They are kept by the hash of their token, here and in the
// ledger.
#pragma once

#include <list>

#include "proxy/base/guarded.hpp"
#include "proxy/base/lru_cache.hpp"
#include "proxy/gateway/sequence.hpp"
#include "proxy/ledger/ledger.hpp"
#include "proxy/net/wakeup.hpp"
#include "proxy/snowflake/channel.hpp"
#include "proxy/snowflake/login.hpp"

namespace firn::proxy::gateway {

/// How this process's copy of a session stands to the one in the ledger. See session_sync.hpp.
struct SyncState {
    std::int64_t revision_read = 0;
    bool has_read = false;
    Deadline read_at;  ///< Or when it logged in here.
    /// How many changes were made here, and how many of them are known to be in the ledger.
    std::uint64_t changes = 0;
    std::uint64_t changes_written = 0;

    Sequence known;
    std::optional<std::int64_t> last_number;  ///< Of the statements that came here.
    bool was_elsewhere = false;
    /// Some change to it has been lost, for good.
    bool contested = false;

    bool has_unwritten_change() const { return changes_written < changes; }
};

/// What this process has asked Snowflake about a session's pending changes. See session_changes.hpp.
struct Inquiries {
    Deadline not_before;
    std::chrono::milliseconds pause{0};
    std::vector<std::string> ended;  ///< Query ids that the session still lists.
};

/// A request that has had to wait, until it is answered. See turn.hpp.
struct Queued {
    /// When the queue that it joined will have caught up, which never falls along the list.
    Deadline caught_up;
    Deadline due;  ///< When it goes although those ahead are unanswered: halfway to that.
    bool is_change = false;
    std::optional<Deadline> sent_at;
    net::Wakeup wakeup;
};

/// The unanswered requests that others of their session may have to wait for. See turn.hpp.
struct UnderWay {
    /// When each rewrite, or the text that replaces one, stops holding back changes.
    std::list<Deadline> head_starts;
    std::list<Queued> queue;  ///< In the order of arrival.
};

struct OpenSession {
    snowflake::Session session;
    /// When this process first met it, if another process saw its login or none did.
    std::optional<Deadline> met_at;
    SyncState sync;
    /// Counts the changes begun here or read from another replica, any of which can outdate a reply.
    std::uint64_t disturbances = 0;
    Inquiries inquiries;
    UnderWay under_way;
    /// Counts what can make a rewrite wrong, and has left this process or was read from another replica.
    std::uint64_t changes_sent = 0;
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
    std::size_t bytes() const { return identified_.bytes() + unknown_.bytes(); }

private:
    void save(OpenSession& open);
    void link(const std::string& token, const SharedSession& shared);

    snowflake::Channel& channel_;
    ledger::Ledger& ledger_;
    const snowflake::Parameters account_;
    LruCache<Guarded<OpenSession>> identified_{32 * mib};
    /// Apart, so that made-up tokens cannot push real sessions out.
    LruCache<Guarded<OpenSession>> unknown_{2 * mib};
};

}  // namespace firn::proxy::gateway
