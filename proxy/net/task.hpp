// A coroutine that starts when it is awaited. It lets code above net/ wait for I/O without including Asio.
// A task stays on the thread that started it.
//
// GCC 12 destroys a braced or lambda temporary twice if it is made inside a co_await expression:
// give such a value a name first.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace firn::proxy {

namespace detail {

template <typename Value>
struct TaskResult {
    std::optional<Value> value;

    void return_value(Value&& result) { value.emplace(std::move(result)); }
    void return_value(const Value& result) { value.emplace(result); }
    Value take() { return std::move(*value); }
};

template <>
struct TaskResult<void> {
    void return_void() {}
    void take() {}
};

}  // namespace detail

template <typename Value = void>
class [[nodiscard]] Task {
public:
    struct promise_type : detail::TaskResult<Value> {
        std::coroutine_handle<> waiter = std::noop_coroutine();
        std::exception_ptr error;

        struct ResumeWaiter : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> done) noexcept {
                return done.promise().waiter;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        ResumeWaiter final_suspend() noexcept { return {}; }
        void unhandled_exception() { error = std::current_exception(); }
    };

    /// For a function that mostly has nothing to wait for, and then need not pay for a coroutine.
    static Task done()
        requires std::is_void_v<Value>
    {
        return Task(nullptr);
    }

    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    ~Task() {
        if (handle_) {
            handle_.destroy();
        }
    }

    /// Runs the task up to its first wait. One that never waits returns like a function, so a loop
    /// of them does not grow the stack, whether or not the compiler makes tail calls.
    bool await_ready() {
        if (!handle_) {
            return true;
        }
        handle_.resume();
        return handle_.done();
    }

    void await_suspend(std::coroutine_handle<> waiter) noexcept { handle_.promise().waiter = waiter; }

    Value await_resume() {
        if constexpr (std::is_void_v<Value>) {
            if (!handle_) {
                return;
            }
        }
        if (handle_.promise().error) {
            std::rethrow_exception(handle_.promise().error);
        }
        return handle_.promise().take();
    }

private:
    explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

    std::coroutine_handle<promise_type> handle_;
};

}  // namespace firn::proxy
