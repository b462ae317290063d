// Which of a session's statements a replica knows the effects of. Drivers number them, in `sequenceId`.
#pragma once

#include <cstdint>
#include <set>

namespace firn::proxy::gateway {

class Sequence {
public:
    /// Every statement up to this one is known.
    std::int64_t complete_to() const { return complete_to_; }
    bool has_gap() const { return !past_gap_.empty(); }

    void add(std::int64_t number) {
        if (past_gap_.size() < most_past_gap) {
            past_gap_.insert(number);
        }
        add_all_to(complete_to_);
    }

    void add_all_to(std::int64_t number) {
        complete_to_ = std::max(complete_to_, number);
        while (!past_gap_.empty() && *past_gap_.begin() - 1 <= complete_to_) {
            complete_to_ = std::max(complete_to_, past_gap_.extract(past_gap_.begin()).value());
        }
    }

private:
    /// A number that is left out is a gap of its own, which errs on the safe side.
    static constexpr std::size_t most_past_gap = 256;

    std::int64_t complete_to_ = 0;
    std::set<std::int64_t> past_gap_;
};

}  // namespace firn::proxy::gateway
