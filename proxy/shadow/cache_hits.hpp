// Guesses which statements Snowflake answered from its result cache, since its reply does not say.
#pragma once

#include "proxy/base/lru_cache.hpp"
#include "proxy/base/units.hpp"

namespace firn::proxy::shadow {

class CacheHits {
public:
    /// `identity` stands for the exact text, its binds and its context. A hit is a repeat that took under a
    /// second, and under half as long as its slowest run.
    bool is_hit(std::size_t identity, std::int64_t elapsed_ms) {
        const std::string key = std::to_string(identity);
        const std::shared_ptr<const std::int64_t> slowest = slowest_ms_.find(key);
        if (!slowest || elapsed_ms > *slowest) {
            slowest_ms_.put(key, std::make_shared<const std::int64_t>(elapsed_ms), sizeof(elapsed_ms));
            return false;
        }
        return elapsed_ms < 1000 && elapsed_ms < *slowest / 2;
    }

private:
    LruCache<const std::int64_t> slowest_ms_{16 * mib};
};

}  // namespace firn::proxy::shadow
