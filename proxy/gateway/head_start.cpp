#include "proxy/gateway/head_start.hpp"

#include <algorithm>

#include "proxy/net/loop.hpp"

namespace firn::proxy::gateway {
namespace {

/// Waits are rare and end on other threads, so looking again is simpler than being woken.
constexpr Duration first_pause{1};
constexpr Duration longest_pause{32};

/// The end of the last one that ends by `latest`, or else a time long past.
Deadline last_end(const SharedSession& shared, Deadline latest) {
    Deadline last;
    const auto open = shared->lock();
    for (const Deadline end : open->head_starts) {
        if (end <= latest) {
            last = std::max(last, end);
        }
    }
    return last;
}

}  // namespace

HeadStart::HeadStart(SharedSession shared, Duration length)
    : shared_(std::move(shared)), end_(Clock::now() + length) {
    shared_->lock()->head_starts.push_back(end_);
}

HeadStart::~HeadStart() {
    const auto open = shared_->lock();
    open->head_starts.erase(std::ranges::find(open->head_starts, end_));
}

Task<> wait_out_head_starts(SharedSession shared, std::function<bool()> is_cancelled) {
    Deadline end = last_end(shared, Deadline::max());
    Duration pause = first_pause;
    while (Clock::now() < end && !is_cancelled()) {
        co_await net::sleep_for(pause);
        pause = std::min(2 * pause, longest_pause);
        end = last_end(shared, end);
    }
}

}  // namespace firn::proxy::gateway
