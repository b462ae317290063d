// Keeps a fault that repeats from flooding the log.
#pragma once

#include <atomic>

#include "proxy/base/units.hpp"

namespace firn::proxy {

class OnceAMinute {
public:
    /// True at the first call, and then at most once a minute. Any thread may call it.
    bool is_due() {
        const Deadline now = Clock::now();
        Deadline next = next_;
        return now >= next && next_.compare_exchange_strong(next, now + std::chrono::minutes(1));
    }

    /// The fault has ended, so its return is news.
    void reset() { next_ = Deadline(); }

private:
    std::atomic<Deadline> next_{};
};

}  // namespace firn::proxy
