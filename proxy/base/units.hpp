// Time and size, as the proxy counts them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>

namespace firn::proxy {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using Duration = std::chrono::milliseconds;

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

/// Clock::now as of the kernel's last tick, a few milliseconds ago at most. It costs a fifth as much, and
/// serves for the deadlines of seconds that each read and write sets.
inline Deadline coarse_now() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return Deadline(std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec));
}

/// Milliseconds since 1970, for times that outlive the process.
inline std::int64_t unix_millis() {
    return std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace firn::proxy
