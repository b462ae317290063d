#include "proxy/admin/admin.hpp"

#include "proxy/base/digest.hpp"

namespace firn::proxy::admin {
namespace {

net::Response plain(int status, std::string text) {
    return net::make_response(status, "text/plain; charset=utf-8", std::move(text));
}

std::string exposition(const std::vector<Metric>& metrics) {
    std::string text;
    std::string_view previous;
    for (const Metric& metric : metrics) {
        const std::string name(metric.name);
        if (std::exchange(previous, metric.name) != metric.name) {
            text += "# HELP " + name + " " + std::string(metric.help) + "\n";
            text += "# TYPE " + name + (name.ends_with("_total") ? " counter\n" : " gauge\n");
        }
        text += metric.labels.empty() ? name : name + "{" + std::string(metric.labels) + "}";
        text += " " + std::to_string(metric.value) + "\n";
    }
    return text;
}

}  // namespace

net::Response Admin::answer(const net::Request& request) const {
    if (request.method != "GET" && request.method != "HEAD") {
        net::Response response = plain(405, "only GET\n");
        response.headers.add("Allow", "GET, HEAD");
        return response;
    }
    if (request.path() == "/healthz") {
        return draining_ ? plain(503, "draining\n") : plain(200, "ok\n");
    }
    // Hashes are compared, so the time that it takes says nothing about the token.
    if (!token_.empty() && digest(request.headers.get("Authorization")) != digest("Bearer " + token_)) {
        net::Response response = plain(401, "this needs the admin token\n");
        response.headers.add("WWW-Authenticate", "Bearer");
        return response;
    }
    if (request.path() == "/metrics") {
        return net::make_response(200, "text/plain; version=0.0.4; charset=utf-8", exposition(metrics_()));
    }
    return plain(404, "try /healthz or /metrics\n");
}

}  // namespace firn::proxy::admin
