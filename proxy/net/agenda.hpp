// The order in which a loop goes on with the tasks that are ready.
#pragma once

#include <coroutine>
#include <deque>
#include <functional>

#include "proxy/base/units.hpp"

namespace firn::proxy::net {

/// Tasks take each stage together, which keeps its code in the processor's caches. If hundreds of requests
/// did, though, the first reply would wait for the last request. So new requests start in groups, after the
/// work on older ones, and chores come last.
class Agenda {
public:
    /// Smaller groups cost more CPU, which lengthens the queue by more than they shorten a wait.
    static constexpr std::size_t requests_in_a_round = 32;
    /// A request that arrives meanwhile waits for them.
    static constexpr std::size_t chores_in_a_round = 8;
    /// A loop that has not caught up with its chores for so long does them all, whatever else is ready.
    static constexpr Duration longest_wait_of_chores{10};

    void add_continuing(std::coroutine_handle<> task) { continuing_.push_back(task); }
    void add_new(std::coroutine_handle<> task) { new_.push_back(task); }
    void add_chore(std::function<void()> chore) { chores_.push_back(std::move(chore)); }
    bool is_empty() const { return continuing_.empty() && new_.empty() && chores_.empty(); }

    /// Returns once each task that it resumes waits for something else. The loop then looks for events.
    void run_round(Deadline now);

private:
    void start_new();
    void run_continuing();
    void run_chores(std::size_t most);

    std::deque<std::coroutine_handle<>> continuing_;
    std::deque<std::coroutine_handle<>> new_;
    std::deque<std::function<void()>> chores_;
    Deadline caught_up_at_;
};

}  // namespace firn::proxy::net
