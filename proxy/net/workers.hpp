// Threads for what would hold up an I/O thread: parsing, large bodies and the disk.
#pragma once

#include <functional>
#include <memory>

#include "proxy/base/units.hpp"
#include "proxy/net/task.hpp"

namespace firn::proxy::net {

class Workers {
public:
    virtual ~Workers() = default;

    /// Whether `job` was done by `deadline`; what it throws is thrown here. A late job still runs,
    /// so unless the deadline is Deadline::max() it must own everything that it touches.
    virtual Task<bool> run(std::function<void()> job, Deadline deadline) = 0;
};

/// Destroying it waits for running jobs and drops the others. It must not outlive the loops that use it.
std::unique_ptr<Workers> start_workers(std::size_t threads);

}  // namespace firn::proxy::net
