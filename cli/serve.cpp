// firn serve: turns flags into the proxy's settings.
#include <thread>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/service_login.hpp"
#include "proxy/base/text.hpp"
#include "proxy/service.hpp"

namespace firn::cli {
namespace {

using namespace proxy;

struct Flags {
    ServiceSettings settings;  ///< The flags that need no conversion go straight here.
    std::string listen;
    std::string upstream;
    std::string admin;
    std::string admin_token_file;
    std::string log_level = "info";
    std::vector<std::string> allow_from;
    std::vector<std::string> balancers;
    std::vector<std::string> allow_redirect;
    std::vector<std::string> account_parameters;
    int threads = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
    int max_connections = 10'000;
    int rewrite_budget_ms = 500;
    int cache_mb = 64;
    int retention_days = 30;
    int ledger_wait_ms = 500;
    double catalog_max_age_hours = 24;
    double client_timeout = 30;
    double upstream_timeout = 900;
    double drain_timeout = 60;

    ServiceLoginFlags login;
    int trial_concurrency = 1;
    double trial_timeout = 600;
    double recheck_hours = 24;
    double verdict_days = 14;
    double catalog_refresh_hours = 6;
};

/// Names the flag in what `parse` throws.
template <typename Parse>
auto parsed(const std::string& flag, const std::string& text, Parse parse) {
    try {
        return parse(text);
    } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(flag + ": " + error.what());
    }
}

template <typename Value>
std::vector<Value> parsed_list(const std::string& flag, const std::vector<std::string>& texts) {
    std::vector<Value> values;
    for (const std::string& text : texts) {
        if (split(text, ',').empty()) {
            throw std::invalid_argument(flag + " is empty");
        }
        for (const std::string_view part : split(text, ',')) {
            values.push_back(parsed(flag, std::string(part), Value::parse));
        }
    }
    return values;
}

template <typename Number>
Number positive(const std::string& flag, Number value, int most = 1'000'000) {
    if (!(value > 0 && value <= most)) {
        throw std::invalid_argument(flag + " must be above 0 and at most " + std::to_string(most));
    }
    return value;
}

Duration seconds(const std::string& flag, double value) {
    return std::chrono::ceil<Duration>(std::chrono::duration<double>(positive(flag, value)));
}

void set_addresses(const Flags& flags, ServiceSettings& settings) {
    settings.server.address = parsed("--listen", flags.listen, net::HostPort::parse);
    settings.server.allowed_clients = parsed_list<net::Network>("--allow-from", flags.allow_from);
    settings.server.balancers = parsed_list<net::Network>("--proxy-protocol-from", flags.balancers);
    if (!settings.server.address.is_loopback() && flags.allow_from.empty()) {
        throw std::invalid_argument(
            "listening beyond loopback needs --allow-from CIDR: Snowflake's network policies will see "
            "firn's address, so firn must keep other addresses out");
    }
    settings.upstream.origin = parsed("--upstream", flags.upstream, net::Origin::parse);
    settings.upstream.allowed_redirects = parsed_list<net::Origin>("--allow-redirect", flags.allow_redirect);

    if (!flags.admin_token_file.empty()) {
        settings.admin_token = trim(read_file(flags.admin_token_file));
        if (settings.admin_token.empty()) {
            throw std::invalid_argument("--admin-token-file: " + flags.admin_token_file + " is empty");
        }
    }
    if (!flags.admin.empty()) {
        settings.admin = parsed("--admin", flags.admin, net::HostPort::parse);
        if (!settings.admin->is_loopback() && settings.admin_token.empty()) {
            throw std::invalid_argument("an admin port beyond loopback needs --admin-token-file");
        }
    }
}

void set_limits(const Flags& flags, ServiceSettings& settings) {
    settings.threads = positive("--threads", flags.threads, 256);
    settings.server.max_connections = positive("--max-connections", flags.max_connections);
    settings.server.request_timeout = seconds("--client-timeout", flags.client_timeout);
    settings.upstream.reply_timeout = seconds("--upstream-timeout", flags.upstream_timeout);
    settings.drain_timeout = seconds("--drain-timeout", flags.drain_timeout);
    settings.analyzer.budget = Duration(positive("--rewrite-budget-ms", flags.rewrite_budget_ms));
    settings.analyzer.cache_bytes = positive("--cache-mb", flags.cache_mb) * mib;
    settings.ledger.retention = std::chrono::days(positive("--retention-days", flags.retention_days));
    settings.ledger.read_timeout = Duration(positive("--ledger-wait-ms", flags.ledger_wait_ms));
    settings.catalog_max_age = seconds("--catalog-max-age-hours", flags.catalog_max_age_hours) * 3600;
}

void set_account_parameters(const Flags& flags, snowflake::Parameters& parameters) {
    for (const std::string& text : flags.account_parameters) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos || !parameters.set(text.substr(0, equals), text.substr(equals + 1))) {
            throw std::invalid_argument(
                "--account-parameter: expected NAME=VALUE, where NAME is QUOTED_IDENTIFIERS_IGNORE_CASE, "
                "SEARCH_PATH or TRANSACTION_ABORT_ON_ERROR");
        }
    }
}

void set_shadow(const Flags& flags, ServiceSettings& settings) {
    shadow::ShadowSettings& shadow = settings.shadow;
    if (flags.login.given()) {
        ServiceLoginFlags login = flags.login;
        login.upstream = flags.upstream;
        login.values.ca_file = settings.upstream_ca_file;
        login.values.allowed_redirects = settings.upstream.allowed_redirects;
        shadow.login = login.settings();
    }
    shadow.concurrency = positive("--trial-concurrency", flags.trial_concurrency, 32);
    shadow.trial_timeout = seconds("--trial-timeout", flags.trial_timeout);
    shadow.lifetimes.recheck = seconds("--recheck-hours", flags.recheck_hours) * 3600;
    shadow.lifetimes.verdict = seconds("--verdict-days", flags.verdict_days) * 86'400;
    shadow.catalog_interval = seconds("--catalog-refresh-hours", flags.catalog_refresh_hours) * 3600;
    positive("--credit-price", shadow.credit_price);
}

int run(const Flags& flags) {
    ServiceSettings settings = flags.settings;
    set_addresses(flags, settings);
    set_limits(flags, settings);
    set_shadow(flags, settings);
    set_account_parameters(flags, settings.gateway.account_parameters);
    settings.log_level = parsed("--log-level", flags.log_level, parse_level);
    settings.load_catalog = load_catalog;
    serve(settings);
    return 0;
}

}  // namespace

Command serve_command() {
    const auto flags = std::make_shared<Flags>();
    ServiceSettings& settings = flags->settings;
    return {
        "serve",
        "Run the proxy",
        flags->login.after({
            {"--listen", "HOST:PORT on which clients connect", &flags->listen, true},
            {"--upstream", "Snowflake, as https://ACCOUNT.snowflakecomputing.com", &flags->upstream, true},
            {"--upstream-ca", "PEM file to trust upstream, in place of the system's roots",
             &settings.upstream_ca_file},
            {"--cert", "PEM certificate chain for clients; reloaded on change", &settings.certificate_file,
             true},
            {"--key", "Its PEM key", &settings.key_file, true},
            {"--policies", "Folder of team policies; reloaded on change", &settings.policy_folder, true},
            {"--state", "Folder for the ledger", &settings.state_folder, true},
            {"--admin", "HOST:PORT for health, metrics and the kill switch; HOST defaults to loopback",
             &flags->admin},
            {"--admin-token-file", "Bearer token for the admin port; needed beyond loopback",
             &flags->admin_token_file},
            {"--catalog", "CSV export of INFORMATION_SCHEMA.COLUMNS; reloaded on change",
             &settings.catalog_file},
            {"--catalog-max-age-hours", "Past this, no rule trusts the catalog's types",
             &flags->catalog_max_age_hours},
            {"--account-parameter", "NAME=VALUE that the account sets for every session",
             &flags->account_parameters},
            {"--log", "File for the statement log, in place of standard output", &settings.log_file},
            {"--log-level", "debug, info, warning or error, for events on standard error", &flags->log_level},
            {"--log-full-text", "Also log SQL text, with its literals", &settings.gateway.log_full_text},
            {"--retention-days", "How long the ledger keeps a record", &flags->retention_days},
            {"--ledger-wait-ms", "How long a request waits for a read from the ledger",
             &flags->ledger_wait_ms},
            {"--allow-from", "CIDR of clients to admit; needed beyond loopback", &flags->allow_from},
            {"--proxy-protocol-from", "CIDR of load balancers that send a PROXY header", &flags->balancers},
            {"--allow-redirect", "HOST[:PORT] to which upstream may redirect firn", &flags->allow_redirect},
            {"--threads", "I/O threads", &flags->threads},
            {"--max-connections", "Client connections open at once", &flags->max_connections},
            {"--rewrite-budget-ms", "How long a statement waits for the rewriter", &flags->rewrite_budget_ms},
            {"--cache-mb", "Size of the rewrite cache", &flags->cache_mb},
            {"--client-timeout", "Seconds for a request's headers, and each pause in its body",
             &flags->client_timeout},
            {"--upstream-timeout", "Seconds to wait for a reply", &flags->upstream_timeout},
            {"--drain-timeout", "Seconds that running requests get after SIGTERM", &flags->drain_timeout},
            {"--trial-concurrency", "Trials that may run at once", &flags->trial_concurrency},
            {"--trial-timeout", "Seconds after which a trial is cancelled", &flags->trial_timeout},
            {"--recheck-hours", "How often a proven rewrite is tried again", &flags->recheck_hours},
            {"--verdict-days", "How long a verdict lasts after its last trial", &flags->verdict_days},
            {"--catalog-refresh-hours", "How often the service login fetches the catalog",
             &flags->catalog_refresh_hours},
            {"--credit-price", "Dollars for one credit, in the live report", &settings.shadow.credit_price},
        }),
        [flags] { return run(*flags); },
    };
}

}  // namespace firn::cli
