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
    if (go_unless_held_back(*open, now)) {
        return true;
    }
    // Once for the rewrite before it, and once for its own way. Requests that all wait so long are still
    // sent as far apart as they arrived.
    const Deadline until = now + 2 * length_of_head_start_;
    std::list<UnderWay::Queued>& queue = open->under_way.queue;
    place_ = queue.insert(queue.end(), {until, is_change_});
    return false;
}

Task<> Turn::wait(std::function<bool()> is_cancelled) {
    for (Duration pause = first_pause; !is_cancelled(); pause = std::min(2 * pause, longest_pause)) {
        co_await net::sleep_for(pause);
        if (go_unless_held_back(*shared_->lock(), Clock::now())) {
            break;
        }
    }
}

/// A change is counted under the same lock, so that none slips between a head start and its look.
bool Turn::go_unless_held_back(OpenSession& open, Deadline now) const {
    auto& [head_starts, queue] = open.under_way;
    const auto lasts = [&](Deadline end) { return now < end; };
    const auto must_go_first = [&](const UnderWay::Queued& earlier) {
        return lasts(earlier.until) && (is_change_ || earlier.is_change);
    };
    const bool is_held_back = (is_change_ && std::ranges::any_of(head_starts, lasts)) ||
                              std::any_of(queue.begin(), place_.value_or(queue.end()), must_go_first);
    const bool has_waited_enough = place_ && !lasts((*place_)->until);
    if (is_held_back && !has_waited_enough) {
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
