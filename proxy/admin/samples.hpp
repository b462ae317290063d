// The public names of what the proxy counts without labels, and of what is read from it at each scrape.
#pragma once

#include "proxy/base/counters.hpp"

namespace firn::proxy::admin {

struct Levels {
    std::uint64_t log_losses = 0;
    std::size_t rewrite_bytes = 0;
    std::size_t session_bytes = 0;
    std::size_t statement_bytes = 0;
    std::string version;
    std::size_t max_connections = 0;
    std::uint64_t certificate_expiry = 0;  ///< Unix seconds.
    bool catalog_is_stale = false;
    bool paused = false;
    std::string policy_version;
};

std::vector<Sample> samples(const Counters& counters, const Levels& levels);

}  // namespace firn::proxy::admin
