#include "proxy/admin/admin.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/base/text.hpp"

namespace firn::proxy::admin {
namespace {

net::Response wrong_method(std::string_view allowed) {
    net::Response response = net::plain_response(405, "only " + std::string(allowed) + "\n");
    response.headers.add("Allow", allowed);
    return response;
}

}  // namespace

Task<net::Response> Admin::handle(net::Request& request) {
    const std::string_view path = request.path();
    // Hashes are compared, so the time that it takes says nothing about the token.
    constexpr std::string_view scheme = "Bearer ";
    const std::string_view given = request.headers.get("Authorization");
    const bool admitted = token_.empty() || (equals_ignoring_case(given.substr(0, scheme.size()), scheme) &&
                                             digest(given.substr(scheme.size())) == digest(token_));
    if (!admitted && path != "/healthz") {
        net::Response response = net::plain_response(401, "this needs the admin token\n");
        response.headers.add("WWW-Authenticate", "Bearer");
        co_return std::move(response);
    }
    if (path == "/pause" || path == "/resume") {
        co_return co_await set_paused(request, path == "/pause");
    }
    if (LiveReport::serves(path) && (request.method == "GET" || request.method == "HEAD")) {
        co_return co_await report_.answer(path);
    }
    co_return answer(request);
}

net::Response Admin::answer(const net::Request& request) const {
    if (request.method != "GET" && request.method != "HEAD") {
        return wrong_method("GET, HEAD");
    }
    if (request.path() == "/healthz") {
        return draining_ ? net::plain_response(503, "draining\n") : net::plain_response(200, "ok\n");
    }
    if (request.path() == "/metrics") {
        return net::make_response(200, "text/plain; version=0.0.4; charset=utf-8", metrics_());
    }
    return net::plain_response(404, "try /healthz, /metrics or /report\n");
}

Task<net::Response> Admin::set_paused(const net::Request& request, bool paused) {
    if (request.method != "POST") {
        co_return wrong_method("POST");
    }
    // Any web page can make a browser post to a port on loopback, but the browser then names the page.
    if (request.headers.has("Origin")) {
        co_return net::plain_response(403, "not from a browser\n");
    }
    ledger_.set_paused(paused);
    const bool stored = co_await ledger_.flush();
    const std::string state = paused ? "paused" : "resumed";
    if (!stored) {
        co_return net::plain_response(202,
                                      state + ", but not in the ledger yet: a restart now would undo it\n");
    }
    co_return net::plain_response(200, state + "\n");
}

}  // namespace firn::proxy::admin
