// The admin port: health for a load balancer, and counters for Prometheus. A GET changes nothing.
#pragma once

#include <atomic>
#include <functional>

#include "proxy/net/http.hpp"

namespace firn::proxy::admin {

struct Metric {
    std::string_view name;  ///< One that ends in _total is a counter, and any other a gauge.
    std::string_view help;
    std::uint64_t value = 0;
    std::string_view labels;  ///< Samples of one name must be adjacent.
};

class Admin final : public net::Handler {
public:
    /// With a token, everything but /healthz needs it as a bearer token.
    Admin(std::string token, std::function<std::vector<Metric>()> metrics)
        : token_(std::move(token)), metrics_(std::move(metrics)) {}

    Task<net::Response> handle(net::Request& request) override { co_return answer(request); }

    /// /healthz fails from now on, so that balancers send new clients elsewhere.
    void report_draining() { draining_ = true; }

private:
    net::Response answer(const net::Request& request) const;

    const std::string token_;
    const std::function<std::vector<Metric>()> metrics_;
    std::atomic<bool> draining_ = false;
};

}  // namespace firn::proxy::admin
