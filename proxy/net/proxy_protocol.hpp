// HAProxy's PROXY protocol, versions 1 and 2: how a TCP load balancer names the client behind it.
#pragma once

#include "proxy/net/stream.hpp"

namespace firn::proxy::net {

/// Reads the header that opens `stream`. Unset for the balancer's own connections, such as health checks.
Task<std::optional<IpAddress>> read_proxy_header(Stream& stream, Deadline deadline);

}  // namespace firn::proxy::net
