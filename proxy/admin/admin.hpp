// The admin port: health for a load balancer, metrics for Prometheus, and the kill switch. A GET changes
// nothing.
#pragma once

#include <atomic>
#include <functional>

#include "proxy/admin/live_report.hpp"
#include "proxy/ledger/ledger.hpp"
#include "proxy/net/http.hpp"

namespace firn::proxy::admin {

class Admin final : public net::Handler {
public:
    /// With a token, everything but /healthz needs it as a bearer token.
    Admin(std::string token, ledger::Ledger& ledger, LiveReport& report, std::function<std::string()> metrics)
        : token_(std::move(token)), ledger_(ledger), report_(report), metrics_(std::move(metrics)) {}

    Task<net::Response> handle(net::Request& request) override;

    /// /healthz fails from now on, so that balancers send new clients elsewhere.
    void report_draining() { draining_ = true; }

private:
    net::Response answer(const net::Request& request) const;
    Task<net::Response> set_paused(const net::Request& request, bool paused);

    const std::string token_;
    ledger::Ledger& ledger_;
    LiveReport& report_;
    const std::function<std::string()> metrics_;
    std::atomic<bool> draining_ = false;
};

}  // namespace firn::proxy::admin
