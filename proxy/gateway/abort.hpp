// A driver's abort names its own request id and text. firn may have sent others, and later than the driver
// did.
#pragma once

#include "proxy/gateway/submission.hpp"

namespace firn::proxy::gateway {

struct AbortRequest {
    net::Request& http;
    // All empty if it could not be read.
    std::string body;
    std::string request_id;
    std::string sql;
};

Task<> read_abort(snowflake::Channel& channel, AbortRequest& abort);

/// Sends it so that it finds what Snowflake is running for `statement`.
Task<net::Response> relay_abort(snowflake::Channel& channel, AbortRequest& abort, const Statement& statement);

}  // namespace firn::proxy::gateway
