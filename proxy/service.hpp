// The whole proxy as one process: its parts, its threads and its signals.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "proxy/gateway/gateway.hpp"
#include "proxy/net/server.hpp"
#include "proxy/net/upstream.hpp"
#include "proxy/shadow/settings.hpp"

namespace firn::proxy {

struct ServiceSettings {
    std::string version;
    net::ServerSettings server;
    std::string certificate_file;
    std::string key_file;
    std::size_t threads = 1;
    /// How long to go on accepting after SIGTERM, until load balancers have seen /healthz fail.
    Duration drain_delay{0};
    Duration drain_timeout = std::chrono::seconds(60);

    net::UpstreamSettings upstream;
    std::string upstream_ca_file;

    std::optional<net::HostPort> admin;
    std::string admin_token;

    std::string policy_folder;
    gateway::GatewaySettings gateway;
    gateway::AnalyzerSettings analyzer;
    shadow::ShadowSettings shadow;

    std::string catalog_file;
    std::function<std::shared_ptr<const Catalog>(const std::filesystem::path&)> load_catalog;
    Duration catalog_max_age = std::chrono::hours(24);

    std::string state;  ///< A folder or a URL: see ledger/location.hpp.
    ledger::LedgerSettings ledger;
    std::string log_file;
    Level log_level = Level::info;
};

/// Reads every file that `serve` would, and throws as it would. It opens no port, log or ledger.
void check_files(const ServiceSettings& settings);

/// Serves until SIGTERM or SIGINT, then drains. Call it before any other thread is started.
/// Throws if it cannot start.
void serve(const ServiceSettings& settings);

}  // namespace firn::proxy
