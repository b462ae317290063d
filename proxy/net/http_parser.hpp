// Reads one HTTP/1.1 message from bytes that come in any pieces. Beast does the parsing.
#pragma once

#include <memory>

#include "proxy/net/http.hpp"

namespace firn::proxy::net {

constexpr std::size_t max_header_bytes = 256 * kib;

/// With what it has read so far.
struct HttpParser {
    static std::unique_ptr<HttpParser> for_request();
    static std::unique_ptr<HttpParser> for_response(bool to_head_request);
    virtual ~HttpParser() = default;

    /// Erases what it uses from the front of `input`. The rest must come again. Throws Error.
    virtual void parse(std::string& input) = 0;
    virtual void parse_end_of_stream() = 0;

    std::string method;
    std::string target;
    int status = 0;
    std::string reason;
    int version = 11;
    Headers headers;
    std::optional<std::uint64_t> length;
    std::string body;  ///< Parsed and not yet taken.
    bool keep_alive = false;
    bool head_done = false;
    bool done = false;
};

}  // namespace firn::proxy::net
