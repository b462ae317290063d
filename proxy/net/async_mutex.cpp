#include "proxy/net/async_mutex.hpp"

namespace firn::proxy::net {

struct AsyncMutex::Turn : std::suspend_always {
    explicit Turn(AsyncMutex& owner) : mutex(owner) {}

    bool await_suspend(std::coroutine_handle<> task) const {
        const auto state = mutex.state_.lock();
        if (!std::exchange(state->locked, true)) {
            return false;
        }
        state->waiters.push_back({&Loop::current(), task});
        return true;
    }

    AsyncMutex& mutex;
};

Task<AsyncMutex::Lock> AsyncMutex::lock() {
    Turn turn(*this);
    co_await turn;
    co_return Lock(this);
}

void AsyncMutex::unlock() {
    const auto state = state_.lock();
    if (state->waiters.empty()) {
        state->locked = false;
        return;
    }
    const Waiter next = state->waiters.front();
    state->waiters.pop_front();
    next.loop->spawn([task = next.task]() -> Task<> {
        task.resume();
        co_return;
    });
}

}  // namespace firn::proxy::net
