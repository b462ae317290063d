// A mutex that a task may hold across a co_await. Waiting for it blocks no thread.
#pragma once

#include <list>

#include "proxy/base/guarded.hpp"
#include "proxy/net/loop.hpp"

namespace firn::proxy::net {

class AsyncMutex {
    struct Unlock {
        void operator()(AsyncMutex* mutex) const { mutex->unlock(); }
    };

public:
    using Lock = std::unique_ptr<AsyncMutex, Unlock>;

    /// Tasks get it in the order in which they ask, each on its own loop.
    Task<Lock> lock();

private:
    struct Turn;
    struct Waiter {
        Loop* loop = nullptr;
        std::coroutine_handle<> task;
    };
    struct State {
        bool locked = false;
        std::list<Waiter> waiters;
    };

    void unlock();

    Guarded<State> state_;
};

}  // namespace firn::proxy::net
