// A sleep that another thread can cut short.
#pragma once

#include <memory>

#include "proxy/base/units.hpp"
#include "proxy/net/task.hpp"

namespace firn::proxy::net {

/// It belongs to the loop on which it was made, and only one task there may sleep on it.
class Wakeup {
public:
    Wakeup();

    /// Throws a net::Error once a drain's time is up, as a wait for a socket does.
    Task<> sleep_until(Deadline end);
    /// Any thread may call it. It does nothing unless the task is asleep when its loop gets to it.
    void wake() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace firn::proxy::net
