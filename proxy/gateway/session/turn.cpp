#include "proxy/gateway/session/turn.hpp"

#include <algorithm>
#include <utility>

namespace firn::proxy::gateway {
namespace {

/// Only the request ahead wakes one that waits. It notices an abort, or a rewrite's answer, by looking again.
constexpr Duration longest_pause{32};
/// Statements that are sent so close together can swap on the network anyway.
constexpr Duration harmless_delay{20};

bool is_held_back(Bearing bearing, const OpenSession& open, Deadline now) {
    return bearing != Bearing::none &&
           std::ranges::any_of(open.under_way.head_starts, [&](const HeadStart& start) {
               return (bearing == Bearing::names && now < start.end) ||
                      (start.delayed_from <= now && now < start.delayed_until);
           });
}

}  // namespace

bool has_queue(const SharedSession& shared) {
    return shared && !shared->lock()->under_way.queue.empty();
}

bool Turn::try_to_go(Bearing bearing) {
    if (!shared_) {
        return true;
    }
    const auto open = shared_->lock();
    const Deadline now = Clock::now();
    Queue& queue = open->under_way.queue;
    // Only a rewrite prolongs the queue. Otherwise a busy session would never be rid of it.
    Deadline caught_up = queue.empty() ? now : queue.back().caught_up;
    if (is_held_back(bearing, *open, now)) {
        caught_up = now + 2 * length_of_head_start_;
    }
    if (caught_up <= now) {
        open->changes_sent += bearing == Bearing::names ? 1 : 0;
        return true;
    }
    place_ = queue.insert(queue.end(), {caught_up, now + (caught_up - now) / 2, bearing});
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
                open->changes_sent += place->bearing == Bearing::names ? 1 : 0;
                break;
            }
        }
        co_await place->wakeup.sleep_until(std::min<Deadline>(due, now + longest_pause));
    }
}

Deadline Turn::due_at(const OpenSession& open, Queue::iterator place, Deadline now) {
    const Deadline if_first = is_held_back(place->bearing, open, now) ? place->due : now;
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

HeadStart& Turn::head_start_in(OpenSession& open) {
    std::list<HeadStart>& head_starts = open.under_way.head_starts;
    if (!head_start_) {
        head_start_ = head_starts.emplace(head_starts.end());
    }
    return **head_start_;
}

void Turn::take_head_start() {
    if (shared_) {
        const auto open = shared_->lock();
        head_start_in(*open).end = Clock::now() + length_of_head_start_;
    }
}

void Turn::begin_delay() {
    if (shared_) {
        const auto open = shared_->lock();
        HeadStart& start = head_start_in(*open);
        start.delayed_from = Clock::now() + harmless_delay;
        start.delayed_until = Deadline::max();
        is_delayed_ = true;
    }
}

void Turn::begin_check() {
    count_as_sent();  // The check is too slow for the whole queue to wait for.
    begin_delay();
    if (shared_) {
        const auto open = shared_->lock();
        head_start_in(*open).delayed_from = Clock::now();
        was_checked_ = true;
    }
}

void Turn::end_delay() {
    if (std::exchange(is_delayed_, false)) {
        const auto open = shared_->lock();
        HeadStart& start = head_start_in(*open);
        const Deadline now = Clock::now();
        // Without a check, it gets back only the lead that it has lost, which is mostly none.
        const Clock::duration lost = now - start.delayed_from;
        start.delayed_until = now + (was_checked_ ? length_of_head_start_
                                                  : std::min<Clock::duration>(lost, length_of_head_start_));
    }
}

bool Turn::holds_one_back() const {
    return shared_ && std::ranges::any_of(shared_->lock()->under_way.queue, [](const Queued& other) {
               return other.bearing != Bearing::none && !other.sent_at;
           });
}

bool Turn::may_be_overtaken() const {
    if (!shared_) {
        return false;
    }
    const Deadline soon = Clock::now() + length_of_head_start_ / 2;
    return std::ranges::any_of(shared_->lock()->under_way.queue, [&](const Queued& other) {
        return other.bearing == Bearing::names && !other.sent_at && other.due < soon;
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
