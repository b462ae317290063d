#include "proxy/gateway/session/turn.hpp"

#include <algorithm>

namespace firn::proxy::gateway {
namespace {

/// Only the request ahead wakes one that waits. It notices an abort, or a rewrite's answer, by looking again.
constexpr Duration longest_pause{32};

bool has_head_start(const OpenSession& open, Deadline now) {
    return std::ranges::any_of(open.under_way.head_starts, [&](Deadline end) { return now < end; });
}

}  // namespace

bool has_queue(const SharedSession& shared) {
    return shared && !shared->lock()->under_way.queue.empty();
}

bool Turn::try_to_go(bool is_change) {
    if (!shared_) {
        return true;
    }
    const auto open = shared_->lock();
    const Deadline now = Clock::now();
    Queue& queue = open->under_way.queue;
    // Only a rewrite prolongs the queue. Otherwise a busy session would never be rid of it.
    Deadline caught_up = queue.empty() ? now : queue.back().caught_up;
    if (is_change && has_head_start(*open, now)) {
        caught_up = now + 2 * length_of_head_start_;
    }
    if (caught_up <= now) {
        open->changes_sent += is_change ? 1 : 0;
        return true;
    }
    place_ = queue.insert(queue.end(), {caught_up, now + (caught_up - now) / 2, is_change});
    return false;
}

Task<> Turn::wait(std::function<bool()> is_cancelled) {
    if (!place_) {
        co_return;
    }
    const Queue::iterator place = *place_;
    while (!is_cancelled()) {
        const Deadline now = Clock::now();
        Deadline due;
        {
            const auto open = shared_->lock();
            due = due_at(*open, place, now);
            if (due <= now) {
                // Under the same lock, so that no change slips between a head start and its look.
                open->changes_sent += place->is_change ? 1 : 0;
                break;
            }
        }
        co_await place->wakeup.sleep_until(std::min<Deadline>(due, now + longest_pause));
    }
}

Deadline Turn::due_at(const OpenSession& open, Queue::iterator place, Deadline now) {
    const Deadline if_first = place->is_change && has_head_start(open, now) ? place->due : now;
    if (place == open.under_way.queue.begin()) {
        return if_first;
    }
    const Queued& ahead = *std::prev(place);
    if (!ahead.sent_at) {
        return Deadline::max();
    }
    // If that one went late, as after a stall, the gap between the two still holds.
    const auto gap = ahead.caught_up == place->caught_up ? place->due - ahead.due : Clock::duration();
    return std::max(ahead.caught_up <= now ? if_first : place->due, *ahead.sent_at + gap);
}

void Turn::count_as_sent() {
    if (place_) {
        const auto open = shared_->lock();
        (*place_)->sent_at = (*place_)->sent_at.value_or(Clock::now());
        wake(open->under_way.queue, std::next(*place_));
    }
}

void Turn::wake(const Queue& queue, Queue::const_iterator place) {
    if (place != queue.end() && !place->sent_at) {
        place->wakeup.wake();
    }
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

bool Turn::may_be_overtaken() const {
    if (!shared_) {
        return false;
    }
    const Deadline soon = Clock::now() + length_of_head_start_ / 2;
    return std::ranges::any_of(shared_->lock()->under_way.queue, [&](const Queued& other) {
        return other.is_change && !other.sent_at && other.due < soon;
    });
}

void Turn::end() {
    if (head_start_) {
        shared_->lock()->under_way.head_starts.erase(*head_start_);
        head_start_.reset();
    }
    if (place_) {
        const auto open = shared_->lock();
        Queue& queue = open->under_way.queue;
        wake(queue, queue.erase(*place_));
        place_.reset();
    }
}

}  // namespace firn::proxy::gateway
