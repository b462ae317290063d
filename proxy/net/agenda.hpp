// The order in which a loop goes on with the tasks that are ready.
#pragma once

#include <coroutine>
#include <deque>
#include <functional>

#include "proxy/base/units.hpp"

namespace firn::proxy::net {

/// Tasks take each stage together, which keeps its code in the processor's caches. If a whole burst of
/// requests did, though, its first reply would wait for its last request. So new requests start in small
/// groups, after the work on older ones, and chores come last. Only a loop that gets no rest takes
/// everything at once, which costs least.
class Agenda {
public:
    static constexpr std::size_t group_size = 8;
    /// A loop that has worked for longer without a rest is behind. This bounds the wait of new requests and
    /// chores.
    static constexpr Duration longest_burst{10};
    /// Shorter waits are only gaps within a burst.
    static constexpr std::chrono::microseconds shortest_rest{300};

    void add_continuing(std::coroutine_handle<> task) { continuing_.push_back(task); }
    void add_new(std::coroutine_handle<> task) { new_.push_back(task); }
    void add_chore(std::function<void()> chore) { chores_.push_back(std::move(chore)); }
    bool is_empty() const { return continuing_.empty() && new_.empty() && chores_.empty(); }

    /// The loop has had nothing to do between these times.
    void note_wait(Deadline from, Deadline to);
    /// Returns once each task that it resumes waits for something else. The loop then looks for events.
    void run_round(Deadline now);

private:
    void start_new(std::size_t most);
    void run_continuing();
    void run_chores(std::size_t most);

    std::deque<std::coroutine_handle<>> continuing_;
    std::deque<std::coroutine_handle<>> new_;
    std::deque<std::function<void()>> chores_;
    Deadline rested_at_;
};

}  // namespace firn::proxy::net
