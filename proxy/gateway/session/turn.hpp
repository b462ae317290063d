// A rewrite is right only in the schema that it was made for. Each of a client's threads has a connection of
// its own, so a later USE could reach Snowflake first. It is therefore held until the rewrite is answered,
// and the session's later statements queue behind it, so that they keep their order too.
// A statement that firn keeps waiting holds back COMMIT, ROLLBACK and their like in the same way.
//
// Each wait has a limit: Snowflake says nothing of a long query for 45 s, long after it has read its names.
// The queue catches up within two head starts, by sending requests half as far apart as they arrived.
#pragma once

#include "proxy/gateway/session/sessions.hpp"

namespace firn::proxy::gateway {

constexpr Duration usual_head_start{1000};

/// Whether some request of the session is held, or was and is unanswered.
bool has_queue(const SharedSession& shared);

/// One request's place among its session's in this process. It holds back no other once it has ended.
class Turn {
public:
    /// Without a session it does nothing.
    Turn(SharedSession shared, Duration head_start)
        : shared_(std::move(shared)), length_of_head_start_(head_start) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { end(); }

    /// Whether the statement may be sent at once.
    bool try_to_go(Bearing bearing);
    /// For one that may not. It returns when its turn has come, or once `is_cancelled`.
    Task<> wait(std::function<bool()> is_cancelled);
    /// Until then, the request behind it waits.
    void count_as_sent();

    /// Holds back the session's changes. Call it before the last look at the session: a change then either
    /// shows there, or waits.
    void take_head_start();
    /// Before firn plans a statement that may write. If that takes long, it holds back what must not pass it.
    void begin_delay();
    /// A delay for a compile check, which holds those back at once.
    void begin_check();
    /// It goes on holding them for a head start at most. Any further call does nothing.
    void end_delay();
    /// Whether a statement is held that must not pass a delayed one.
    bool holds_one_back() const;
    /// Whether a change that is held already will go before half of a new head start is over.
    bool may_be_overtaken() const;
    void end();

private:
    using Queue = std::list<Queued>;

    HeadStart& head_start_in(OpenSession& open);
    static void wake(const Queue& queue, Queue::const_iterator place);
    static Deadline due_at(const OpenSession& open, Queue::iterator place, Deadline now);

    const SharedSession shared_;
    const Duration length_of_head_start_;
    /// Its entries in the session's `under_way`.
    std::optional<std::list<HeadStart>::iterator> head_start_;
    std::optional<Queue::iterator> place_;
    bool is_delayed_ = false;
    bool was_checked_ = false;
};

}  // namespace firn::proxy::gateway
