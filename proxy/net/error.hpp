// What can go wrong on a connection. No message holds text from a request or a reply.
#pragma once

#include <stdexcept>
#include <string>

namespace firn::proxy::net {

struct Error : std::runtime_error {
    enum class Kind { broken, timed_out, malformed, too_large };

    Error(Kind kind, const std::string& cause) : std::runtime_error(cause), kind(kind) {}

    Kind kind;
};

/// An Error while reading a client's request. A type of its own, so that it is never blamed on the upstream.
struct ClientError : std::runtime_error {
    explicit ClientError(const Error& error) : std::runtime_error(error.what()), kind(error.kind) {}

    Error::Kind kind;
};

}  // namespace firn::proxy::net
