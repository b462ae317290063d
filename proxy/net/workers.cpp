#include "proxy/net/workers.hpp"

#include <boost/asio/thread_pool.hpp>

#include "proxy/net/loop_state.hpp"

namespace firn::proxy::net {
namespace {

/// Touched only on the waiter's loop.
struct Wait {
    Timer timer;
    bool done = false;
    std::exception_ptr error;
};

class ThreadPool final : public Workers {
public:
    explicit ThreadPool(std::size_t threads) : pool_(threads) {}

    Task<bool> run(std::function<void()> job, Deadline deadline) override {
        const std::shared_ptr<Wait> wait = submit(std::move(job), deadline);
        Completion woken([&](auto handler) { wait->timer.async_wait(handler); });
        co_await woken;
        if (wait->error) {
            std::rethrow_exception(wait->error);
        }
        co_return wait->done;
    }

private:
    std::shared_ptr<Wait> submit(std::function<void()> job, Deadline deadline) {
        asio::io_context& io = Loop::current().state().io;
        auto wait = std::make_shared<Wait>(Wait{Timer(io, deadline)});
        asio::post(pool_, [&io, job = std::move(job), waiter = std::weak_ptr(wait)] {
            std::exception_ptr error;
            try {
                job();
            } catch (...) {
                error = std::current_exception();
            }
            asio::post(io, [waiter, error = std::move(error)] {
                if (const std::shared_ptr<Wait> waiting = waiter.lock()) {
                    waiting->done = true;
                    waiting->error = error;
                    waiting->timer.cancel();
                }
            });
        });
        return wait;
    }

    asio::thread_pool pool_;
};

}  // namespace

std::unique_ptr<Workers> start_workers(std::size_t threads) {
    return std::make_unique<ThreadPool>(threads);
}

}  // namespace firn::proxy::net
