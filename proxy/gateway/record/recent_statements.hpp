// The statements that this process has lately seen, by key, so that a retry finds its first attempt.
//
// Nearly all end within their first request and are never asked for again. Those are kept packed: thousands
// of whole records would push everything else out of the processor's caches, and cost a tenth of firn's CPU.
#pragma once

#include "proxy/gateway/submission.hpp"

namespace firn::proxy::gateway {

/// What a statement holds, with an allowance for its strings.
std::size_t bytes_of(const Progress& progress);

class RecentStatements {
public:
    /// The packed ones, and the others, may each take `max_bytes`. The oldest are forgotten first, but
    /// never one that is in use: an abort must reach the record that its statement looks at.
    explicit RecentStatements(std::size_t max_bytes);
    ~RecentStatements();

    /// Null if there is none.
    Statement find(const std::string& key);
    /// Returns the statement that was there already, or else `fresh`, so that racing attempts agree on one.
    Statement find_or_put(const std::string& key, Statement fresh);
    /// Returns `fresh`.
    Statement replace(const std::string& key, Statement fresh);
    /// For a statement that now holds more. `progress` is its own, whose lock the caller holds.
    void weigh_again(const Statement& statement, const Progress& progress);
    /// Does nothing unless the statement has ended and the caller is its last user.
    void pack(Statement statement);

    std::size_t bytes() const;

private:
    class Archive;

    void unpack(const std::string& key);

    /// Held while a statement moves between the two below, and while both are searched.
    mutable std::mutex mutex_;
    LruCache<Guarded<Progress>> open_;
    std::unique_ptr<Archive> packed_;
};

}  // namespace firn::proxy::gateway
