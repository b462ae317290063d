// A value that can be reached only while its mutex is held.
#pragma once

#include <mutex>
#include <utility>

namespace firn::proxy {

template <typename Value>
class Guarded {
public:
    /// Never keep one across a co_await.
    class Access {
    public:
        explicit Access(Guarded& owner) : lock_(owner.mutex_), value_(owner.value_) {}
        Value* operator->() const { return &value_; }
        Value& operator*() const { return value_; }

    private:
        std::unique_lock<std::mutex> lock_;  ///< Movable, so that a function can return an Access.
        Value& value_;
    };

    Guarded() = default;
    explicit Guarded(Value value) : value_(std::move(value)) {}

    Access lock() { return Access(*this); }

    Value copy() const {
        const std::lock_guard lock(mutex_);
        return value_;
    }

    void set(Value value) {
        // Swapped, so that the old value is destroyed outside the lock.
        std::swap(*lock(), value);
    }

private:
    mutable std::mutex mutex_;
    Value value_{};
};

}  // namespace firn::proxy
