// A limit on the bytes that all threads together hold for one purpose.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace firn::proxy {

class ByteBudget {
public:
    /// Gives its bytes back when its last copy is destroyed, which must be before the budget is.
    using Lease = std::shared_ptr<void>;

    explicit ByteBudget(std::size_t limit) : limit_(limit) {}

    /// Null if that much is not left.
    Lease take(std::size_t bytes) {
        if (used_.fetch_add(bytes) + bytes > limit_) {
            used_ -= bytes;
            return nullptr;
        }
        return {this, [bytes](ByteBudget* budget) { budget->used_ -= bytes; }};
    }

private:
    const std::size_t limit_;
    std::atomic<std::size_t> used_ = 0;
};

}  // namespace firn::proxy
