// A map shared by all threads that forgets what was least recently used once it holds too many bytes.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace firn::proxy {

enum class Eviction {
    any,
    /// For values that change, of which there must never be two copies. Those in use may exceed the limit.
    only_unused,
};

template <typename Value>
class LruCache {
public:
    using Pointer = std::shared_ptr<Value>;

    explicit LruCache(std::size_t max_bytes, Eviction eviction = Eviction::any)
        : max_bytes_(max_bytes), eviction_(eviction) {}

    Pointer find(std::string_view key) {
        const std::lock_guard lock(mutex_);
        return touch(key);
    }

    /// `bytes` is what the value holds. The cache adds its own overhead.
    void put(std::string_view key, Pointer value, std::size_t bytes) {
        const std::lock_guard lock(mutex_);
        const std::size_t weight = weight_of(key, bytes);
        if (!admits(weight)) {
            remove(key);
        } else if (touch(key)) {
            Entry& entry = entries_.front();
            entry.value = std::move(value);
            bytes_ += weight - std::exchange(entry.bytes, weight);
            evict();
        } else {
            insert(key, std::move(value), weight);
        }
    }

    /// Returns the value that was there already, or else `value`, so that racing threads agree on one.
    Pointer find_or_put(std::string_view key, Pointer value, std::size_t bytes) {
        const std::lock_guard lock(mutex_);
        if (Pointer present = touch(key)) {
            return present;
        }
        if (const std::size_t weight = weight_of(key, bytes); admits(weight)) {
            insert(key, value, weight);
        }
        return value;
    }

    void erase(std::string_view key) {
        const std::lock_guard lock(mutex_);
        remove(key);
    }

    std::vector<Pointer> values() const {
        const std::lock_guard lock(mutex_);
        std::vector<Pointer> all;
        all.reserve(entries_.size());
        for (const Entry& entry : entries_) {
            all.push_back(entry.value);
        }
        return all;
    }

    std::size_t bytes() const {
        const std::lock_guard lock(mutex_);
        return bytes_;
    }

private:
    struct Entry {
        std::string key;
        Pointer value;
        std::size_t bytes;
    };
    static constexpr std::size_t overhead = 160;  // A list node, a map node and their allocators' headers.

    static std::size_t weight_of(std::string_view key, std::size_t bytes) {
        return key.size() + bytes + overhead;
    }

    bool admits(std::size_t weight) const {
        return weight <= max_bytes_ || eviction_ == Eviction::only_unused;
    }

    Pointer touch(std::string_view key) {
        const auto found = index_.find(key);
        if (found == index_.end()) {
            return nullptr;
        }
        entries_.splice(entries_.begin(), entries_, found->second);
        return found->second->value;
    }

    void insert(std::string_view key, Pointer value, std::size_t weight) {
        entries_.push_front({std::string(key), std::move(value), weight});
        index_.emplace(entries_.front().key, entries_.begin());
        bytes_ += weight;
        evict();
    }

    void evict() {
        // Bounded, so that a cache full of values in use is not searched through for each new one.
        constexpr int most_spared = 8;
        for (int spared = 0; bytes_ > max_bytes_ && spared < most_spared;) {
            const Entry& oldest = entries_.back();
            if (eviction_ == Eviction::only_unused && oldest.value.use_count() > 1) {
                touch(oldest.key);
                ++spared;
            } else {
                remove(oldest.key);
            }
        }
    }

    void remove(std::string_view key) {
        const auto found = index_.find(key);
        if (found == index_.end()) {
            return;
        }
        const auto entry = found->second;
        index_.erase(found);
        bytes_ -= entry->bytes;
        entries_.erase(entry);
    }

    const std::size_t max_bytes_;
    const Eviction eviction_;
    mutable std::mutex mutex_;
    std::size_t bytes_ = 0;
    std::list<Entry> entries_;  ///< Most recently used first.
    std::unordered_map<std::string_view, typename std::list<Entry>::iterator> index_;
};

}  // namespace firn::proxy
