// /report, /report.json and /report.csv: what `firn report` writes, made afresh for each request.
#pragma once

#include "proxy/ledger/ledger.hpp"
#include "proxy/net/http.hpp"

namespace firn::proxy::admin {

class LiveReport {
public:
    LiveReport(ledger::Opener open, double credit_price)
        : open_(std::move(open)), credit_price_(credit_price) {}

    static bool serves(std::string_view path);
    Task<net::Response> answer(std::string_view path);

private:
    const ledger::Opener open_;
    const double credit_price_;
    /// Its own thread, so that a large report does not hold up /healthz.
    std::unique_ptr<net::Workers> worker_ = net::start_workers(1);
};

}  // namespace firn::proxy::admin
