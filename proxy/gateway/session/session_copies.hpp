// The sessions in memory, by the hash of their token. Each has one copy, however many tokens lead to it.
#pragma once

#include <functional>

#include "proxy/base/lru_cache.hpp"
#include "proxy/gateway/session/open_session.hpp"

namespace firn::proxy::gateway {

class SessionCopies {
public:
    /// Called under the session's lock, with the session as it was found.
    using OnChange = std::function<void(OpenSession&, const snowflake::Session& before)>;

    /// Null if the ledger should be asked.
    SharedSession find(const std::string& hash);
    /// For a token of which the ledger said nothing: a session that is not `identified`.
    SharedSession placeholder_for(const std::string& hash);
    /// For a session read from the ledger. It inherits what may have happened to its placeholder.
    SharedSession adopt(const std::string& hash, const SharedSession& read, const OnChange& on_change);

    void link(const std::string& hash, const SharedSession& shared);
    void erase(const std::string& hash) { identified_.erase(hash); }

    std::size_t bytes() const { return identified_.bytes() + unknown_.bytes(); }

private:
    SharedSession only_copy_of(const SharedSession& shared);

    LruCache<Guarded<OpenSession>> identified_{32 * mib};
    /// Apart, so that made-up tokens cannot push real sessions out.
    LruCache<Guarded<OpenSession>> unknown_{2 * mib};

    /// Guards the members below, and a token's move from `unknown_` to `identified_`.
    /// Locks are taken in this order: this one, a placeholder's, its successor's, the ledger's.
    std::mutex mutex_;
    std::unordered_map<std::string, std::weak_ptr<Guarded<OpenSession>>> by_id_;
    std::size_t next_sweep_ = 0;  ///< The size of `by_id_` at which its dead entries go.
};

}  // namespace firn::proxy::gateway
