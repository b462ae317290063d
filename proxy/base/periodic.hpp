// A thread that calls a function again and again, with a pause between the calls.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "proxy/base/units.hpp"

namespace firn::proxy {

class Periodic {
public:
    /// `step` must not throw. Destruction waits for a running call, and not for a pause.
    Periodic(Duration pause, std::function<void()> step)
        : thread_([pause, step = std::move(step)](const std::stop_token& stop) {
              std::mutex mutex;
              std::condition_variable_any woken;
              std::unique_lock lock(mutex);
              while (!stop.stop_requested()) {
                  step();
                  woken.wait_for(lock, stop, pause, [] { return false; });
              }
          }) {}

private:
    std::jthread thread_;
};

}  // namespace firn::proxy
