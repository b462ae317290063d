// Time and size, as the proxy counts them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace firn::proxy {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using Duration = std::chrono::milliseconds;

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

/// Milliseconds since 1970, for times that outlive the process.
inline std::int64_t unix_millis() {
    return std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace firn::proxy
