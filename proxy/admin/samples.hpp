// The public names of what the proxy counts without labels, and of what is read from it at each scrape.
#pragma once

#include "proxy/base/counters.hpp"

namespace firn::proxy::admin {

struct Levels {
    std::uint64_t log_losses = 0;
    std::size_t rewrite_bytes = 0;
    std::size_t session_bytes = 0;
    std::size_t statement_bytes = 0;
    bool paused = false;
    std::string policy_version;
};

std::vector<Sample> samples(const Counters& counters, const Levels& levels);

}  // namespace firn::proxy::admin
