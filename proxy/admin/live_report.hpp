// /report, /report.json and /report.csv: what `firn report` writes, made afresh for each request.
#pragma once

#include "proxy/base/log.hpp"
#include "proxy/ledger/opener.hpp"
#include "proxy/net/http.hpp"
#include "proxy/net/workers.hpp"
#include "proxy/shadow/report_text.hpp"

namespace firn::proxy::admin {

class LiveReport {
public:
    LiveReport(ledger::Opener opener, double credit_price, Log& log)
        : opener_(std::move(opener)), credit_price_(credit_price), log_(log) {}

    static bool serves(std::string_view path);
    Task<net::Response> answer(std::string_view path);

private:
    net::Response begin(const shadow::ReportFormat& format);

    const ledger::Opener opener_;
    const double credit_price_;
    Log& log_;
    /// Each report that is still being sent holds it, so slow readers take only one of PostgreSQL's
    /// connections. Only the worker uses it.
    std::weak_ptr<ledger::Store> store_;
    /// Its own thread, so that a large report does not hold up /healthz.
    std::unique_ptr<net::Workers> worker_ = net::start_workers(1);
};

}  // namespace firn::proxy::admin
