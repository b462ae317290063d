#include "proxy/net/agenda.hpp"

namespace firn::proxy::net {

void Agenda::run_round(Deadline now) {
    if (chores_.empty()) {
        caught_up_at_ = now;
    }
    const bool is_idle = continuing_.empty() && new_.empty();
    run_continuing();
    start_new();
    run_continuing();
    if (now - caught_up_at_ > longest_wait_of_chores) {
        run_chores(chores_.size());
        caught_up_at_ = now;
    } else if (is_idle) {
        run_chores(chores_in_a_round);
    }
}

void Agenda::start_new() {
    for (std::size_t started = 0; started < requests_in_a_round && !new_.empty(); ++started) {
        continuing_.push_back(new_.front());
        new_.pop_front();
    }
}

void Agenda::run_continuing() {
    while (!continuing_.empty()) {
        const std::coroutine_handle<> task = continuing_.front();
        continuing_.pop_front();
        task.resume();
    }
}

void Agenda::run_chores(std::size_t most) {
    for (; most > 0 && !chores_.empty(); --most) {
        const std::function<void()> chore = std::move(chores_.front());
        chores_.pop_front();
        chore();
    }
}

}  // namespace firn::proxy::net
