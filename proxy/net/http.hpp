// HTTP messages as plain values, and the two interfaces through which the rest of the proxy meets the
// network.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/base/byte_budget.hpp"
#include "proxy/base/units.hpp"
#include "proxy/net/error.hpp"
#include "proxy/net/task.hpp"

namespace firn::proxy::net {

/// End-to-end headers, in their order and spelling. Those that frame a message or manage a connection
/// are dropped on reading and written anew, so two parsers can never disagree on where a message ends.
class Headers {
public:
    struct Field {
        Field(std::string_view name, std::string_view value) : name(name), value(value) {}

        std::string name;
        std::string value;
    };

    /// Empty if the header is absent or repeated.
    std::string_view get(std::string_view name) const;
    bool has(std::string_view name) const;
    void add(std::string_view name, std::string_view value);
    void set(std::string_view name, std::string_view value);
    void remove(std::string_view name);

    const std::vector<Field>& fields() const { return fields_; }

private:
    std::vector<Field> fields_;
};

class BodySource {
public:
    virtual ~BodySource() = default;
    /// The next piece, or nothing at the end. Throws if the message was cut short.
    virtual Task<std::string> read() = 0;
};

struct Body {
    std::string bytes;                      ///< What has been read so far.
    std::unique_ptr<BodySource> rest;       ///< Null once `bytes` is the whole body.
    std::optional<std::uint64_t> length;    ///< As the sender declared it. Ignored once the body is whole.
    std::vector<ByteBudget::Lease> leases;  ///< For the memory that reading it has taken.

    bool is_whole() const { return rest == nullptr; }
    /// Reads on until the body is whole or longer than `limit`. Either way it can still be relayed.
    /// So can a reply that breaks off: it then breaks off at the same byte for the client. An error status
    /// in its place would make drivers repeat a statement that they would not have repeated.
    Task<> buffer(std::size_t limit);
    /// The same, even if the declared length shows that it will not be whole by then.
    Task<> read_past(std::size_t limit);
};

struct Request {
    std::string method;
    std::string target;  ///< Path and query, as the client wrote them.
    Headers headers;
    Body body;
    std::string client_address;
    /// How long to wait for the reply, if not the upstream's usual time.
    std::optional<Duration> timeout;
    /// Whether the client has closed its connection. Null for a request of firn's own. Call it only until the
    /// handler returns.
    std::function<bool()> has_client_left;

    std::string_view path() const;
    /// A query parameter, not decoded. Empty if it is absent or repeated.
    std::string_view parameter(std::string_view name) const;
    /// Replaces the value of a parameter that `parameter` finds.
    void replace_parameter(std::string_view name, std::string_view value);
};

struct Response {
    int status = 200;
    std::string reason = "OK";
    Headers headers;
    Body body;
};

Response make_response(int status, std::string_view content_type, std::string body);
Response plain_response(int status, std::string text);

/// Answers requests. The server calls one, and the upstream is one. Any thread may call it.
class Handler {
public:
    virtual ~Handler() = default;
    /// Throws Error if no reply could be had. A whole request body is left as it was.
    virtual Task<Response> handle(Request& request) = 0;
};

}  // namespace firn::proxy::net
