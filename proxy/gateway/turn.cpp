#include "proxy/gateway/turn.hpp"

#include <algorithm>

#include "proxy/net/loop.hpp"

namespace firn::proxy::gateway {
namespace {

/// Waits are rare and end on other threads, so looking again is simpler than being woken.
constexpr Duration first_pause{1};
constexpr Duration longest_pause{32};

}  // namespace

bool Turn::try_to_go(bool is_change) {
    if (!shared_) {
        return true;
    }
    is_change_ = is_change;
    const auto open = shared_->lock();
    const Deadline now = Clock::now();
    std::list<Deadline>& queue = open->under_way.queue;
    // Only a rewrite prolongs the queue. Otherwise a busy session would never be rid of it.
    Deadline caught_up = queue.empty() ? now : queue.back();
    if (is_behind_a_rewrite(*open, now)) {
        caught_up = now + 2 * length_of_head_start_;
    }
    if (caught_up <= now) {
        open->changes_sent += is_change_ ? 1 : 0;
        return true;
    }
    due_ = now + (caught_up - now) / 2;
    place_ = queue.insert(queue.end(), caught_up);
    return false;
}

Task<> Turn::wait(std::function<bool()> is_cancelled) {
    for (Duration pause = first_pause; !is_cancelled(); pause = std::min(2 * pause, longest_pause)) {
        const Duration left = std::chrono::ceil<Duration>(due_ - Clock::now());
        const Duration next = std::min(pause, left);
        co_await net::sleep_for(next);
        if (go_if_due(*shared_->lock(), Clock::now())) {
            break;
        }
    }
}

bool Turn::is_behind_a_rewrite(const OpenSession& open, Deadline now) const {
    return is_change_ &&
           std::ranges::any_of(open.under_way.head_starts, [&](Deadline end) { return now < end; });
}

/// A change is counted under the same lock, so that none slips between a head start and its look.
bool Turn::go_if_due(OpenSession& open, Deadline now) const {
    const auto place = place_.value_or(open.under_way.queue.begin());
    const bool is_first = place == open.under_way.queue.begin() || *std::prev(place) <= now;
    if (now < due_ && (!is_first || is_behind_a_rewrite(open, now))) {
        return false;
    }
    open.changes_sent += is_change_ ? 1 : 0;
    return true;
}

void Turn::take_head_start() {
    if (!shared_) {
        return;
    }
    const auto open = shared_->lock();
    std::list<Deadline>& head_starts = open->under_way.head_starts;
    if (!head_start_) {
        head_start_ = head_starts.emplace(head_starts.end());
    }
    **head_start_ = Clock::now() + length_of_head_start_;
}

void Turn::end() {
    if (head_start_) {
        shared_->lock()->under_way.head_starts.erase(*head_start_);
        head_start_.reset();
    }
    if (place_) {
        shared_->lock()->under_way.queue.erase(*place_);
        place_.reset();
    }
}

}  // namespace firn::proxy::gateway
