// All that this process holds of one driver's session.
#pragma once

#include <list>
#include <memory>

#include "proxy/base/guarded.hpp"
#include "proxy/base/units.hpp"
#include "proxy/gateway/session/sequence.hpp"
#include "proxy/net/wakeup.hpp"
#include "proxy/snowflake/session.hpp"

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

/// What a statement can change for those of its session that it overtakes.
enum class Bearing {
    none,
    transaction,
    names,  ///< And so whether a rewrite is right. It may begin or end a transaction too.
};

struct HeadStart {
    Deadline end;  ///< Of a rewrite, or the text that replaces one, ahead of a change of names.
    /// When a statement that firn has kept waiting holds back any other that bears on it.
    Deadline delayed_from = Deadline::max();
    Deadline delayed_until;
};

/// A request that has had to wait, until it is answered. See turn.hpp.
struct Queued {
    /// When the queue that it joined will have caught up, which never falls along the list.
    Deadline caught_up;
    Deadline due;  ///< When it goes although those ahead are unanswered: halfway to that.
    Bearing bearing = Bearing::none;
    std::optional<Deadline> sent_at;
    net::Wakeup wakeup;
};

/// The unanswered requests that others of their session may have to wait for. See turn.hpp.
struct UnderWay {
    std::list<HeadStart> head_starts;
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
    /// Of a placeholder: the keys of its statements with USE WAREHOUSE, bar those that failed. An empty one
    /// stands for good. The ledger may yet identify the session, with a way back that would undo them.
    std::vector<std::string> warehouse_choices;
    /// Of a placeholder for an unknown session: the copy from the ledger that has taken its place.
    std::shared_ptr<Guarded<OpenSession>> successor;
};
using SharedSession = std::shared_ptr<Guarded<OpenSession>>;

}  // namespace firn::proxy::gateway
