#include "proxy/net/agenda.hpp"

namespace firn::proxy::net {

void Agenda::note_wait(Deadline from, Deadline to) {
    if (to - from >= shortest_rest) {
        rested_at_ = to;
    }
}

void Agenda::run_round(Deadline now) {
    if (const bool is_behind = now - rested_at_ > longest_burst; is_behind) {
        start_new(new_.size());
        run_continuing();
        run_chores(chores_.size());
    } else if (continuing_.empty() && new_.empty()) {
        run_chores(group_size);
    } else {
        run_continuing();
        start_new(group_size);
        run_continuing();
    }
}

void Agenda::start_new(std::size_t most) {
    for (; most > 0 && !new_.empty(); --most) {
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
