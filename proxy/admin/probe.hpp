// The client's side of /healthz.
#pragma once

#include <string>

#include "proxy/net/address.hpp"

namespace firn::proxy::admin {

struct Health {
    bool is_ready = false;
    std::string text;  ///< The answer, or why there was none.
};

/// Blocks for a few seconds at most. `address` may be the wildcard on which the proxy listens.
Health probe(net::HostPort address);

}  // namespace firn::proxy::admin
