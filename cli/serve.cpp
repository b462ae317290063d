// firn serve: turns flags into the proxy's settings.
#include <iostream>
#include <thread>

#include "cli/account_parameters.hpp"
#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/flag_values.hpp"
#include "cli/service_login.hpp"
#include "proxy/base/text.hpp"
#include "proxy/service.hpp"
#include "rewriter/sql/byte_order_mark.hpp"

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
    int use_wait_ms = static_cast<int>(gateway::usual_head_start.count());
    int cache_mb = 64;
    int retention_days = 30;
    int ledger_wait_ms = 500;
    double catalog_max_age_hours = 24;
    double client_timeout = 30;
    double upstream_timeout = 900;
    double drain_delay = 0;
    double drain_timeout = 60;
    bool dry_run = false;

    ServiceLoginFlags login;
    int trial_concurrency = 1;
    double trial_timeout = 600;
    double recheck_hours = 24;
    double verdict_days = 14;
    double catalog_refresh_hours = 6;
};

template <typename Number>
Number positive(const std::string& flag, Number value, int most = 1'000'000) {
    if (!(value > 0 && value <= most)) {
        throw std::invalid_argument(flag + " must be above 0 and at most " + std::to_string(most));
    }
    return value;
}

template <typename Number>
Number zero_or_more(const std::string& flag, Number value) {
    constexpr int most = 1'000'000;
    if (!(value >= 0 && value <= most)) {
        throw std::invalid_argument(flag + " must be from 0 to " + std::to_string(most));
    }
    return value;
}

Duration from_seconds(double value) {
    return std::chrono::ceil<Duration>(std::chrono::duration<double>(value));
}

Duration seconds(const std::string& flag, double value) {
    return from_seconds(positive(flag, value));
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
        settings.admin_token = trim(without_byte_order_mark(read_file(flags.admin_token_file)));
        if (contains(settings.admin_token, '\0')) {
            throw std::invalid_argument("--admin-token-file: " + flags.admin_token_file +
                                        " is not UTF-8 text");
        }
        if (settings.admin_token.empty()) {
            throw std::invalid_argument("--admin-token-file: " + flags.admin_token_file + " is empty");
        }
        if (contains(settings.admin_token, '\n')) {
            std::cerr << "firn: warning: --admin-token-file: " << flags.admin_token_file
                      << " has several lines, which no header can carry\n";
        }
    }
    if (!flags.admin.empty()) {
        settings.admin = parsed("--admin", flags.admin, net::HostPort::parse);
        if (settings.admin->collides_with(settings.server.address)) {
            throw std::invalid_argument("--admin and --listen need different ports");
        }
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
    settings.drain_delay = from_seconds(zero_or_more("--drain-delay", flags.drain_delay));
    settings.drain_timeout = seconds("--drain-timeout", flags.drain_timeout);
    settings.analyzer.budget = Duration(positive("--rewrite-budget-ms", flags.rewrite_budget_ms));
    settings.gateway.head_start = Duration(zero_or_more("--use-wait-ms", flags.use_wait_ms));
    settings.analyzer.cache_bytes = positive("--cache-mb", flags.cache_mb) * mib;
    settings.ledger.retention = std::chrono::days(positive("--retention-days", flags.retention_days));
    settings.ledger.read_timeout = Duration(positive("--ledger-wait-ms", flags.ledger_wait_ms));
    settings.catalog_max_age = seconds("--catalog-max-age-hours", flags.catalog_max_age_hours) * 3600;
}

void set_shadow(const Flags& flags, ServiceSettings& settings) {
    shadow::ShadowSettings& shadow = settings.shadow;
    if (flags.login.given()) {
        ServiceLoginFlags login = flags.login;
        login.upstream = flags.upstream;
        login.values.ca_file = settings.upstream_ca_file;
        login.allow_redirect = flags.allow_redirect;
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
    settings.gateway.account_parameters = account_parameters_in(flags.account_parameters);
    settings.log_level = parsed("--log-level", flags.log_level, parse_level);
    spare_the_ledger("--log", settings.log_file, settings.state);
    settings.load_catalog = load_catalog;
    settings.version = FIRN_VERSION;
    if (flags.dry_run) {
        check_files(settings);
        std::cout << "ok\n";
    } else {
        serve(settings);
    }
    return 0;
}

}  // namespace

Command serve_command() {
    const auto flags = std::make_shared<Flags>();
    ServiceSettings& settings = flags->settings;
    return {
        "serve",
        "Run the proxy",
        flags->login.after(grouped({
            {"Options",
             {
                 {"--listen HOST:PORT", "Where clients connect", &flags->listen, true},
                 {"--upstream URL", "Snowflake, as https://ACCOUNT.snowflakecomputing.com", &flags->upstream,
                  true},
                 {"--cert FILE", "PEM certificate chain for clients; reloaded on change",
                  &settings.certificate_file, true},
                 {"--key FILE", "Its PEM key", &settings.key_file, true},
                 {"--policies DIR", "Folder of team policies; reloaded on change", &settings.policy_folder,
                  true},
                 {"--state DIR|URL", "Folder for the ledger, or a postgresql:// URL", &settings.state, true},
                 {"--dry-run", "Check the flags, certificate, policies and catalog, and stop",
                  &flags->dry_run},
             }},
            {"Access",
             {
                 {"--allow-from CIDR", "Clients to admit; needed beyond loopback", &flags->allow_from},
                 {"--proxy-protocol-from CIDR", "Load balancers that send a PROXY header", &flags->balancers},
                 {"--upstream-ca FILE", "PEM file to trust upstream, in place of the system's roots",
                  &settings.upstream_ca_file},
                 {"--allow-redirect HOST[:PORT]", "Other hosts to which upstream may redirect firn",
                  &flags->allow_redirect},
                 {"--admin [HOST:]PORT",
                  "Serve health, metrics, the report and the kill switch; on loopback if there is no HOST",
                  &flags->admin},
                 {"--admin-token-file FILE", "Bearer token for the admin port; needed beyond loopback",
                  &flags->admin_token_file},
             }},
            {"Rewriting",
             {
                 {"--catalog CSV", "Export of INFORMATION_SCHEMA.COLUMNS; reloaded on change",
                  &settings.catalog_file},
                 {"--catalog-max-age-hours N", "Past this, no rule trusts the catalog's types",
                  &flags->catalog_max_age_hours},
                 {"--account-parameter NAME=VALUE", "A session parameter that the account sets for everyone",
                  &flags->account_parameters},
                 {"--rewrite-budget-ms N", "How long a statement waits for the rewriter",
                  &flags->rewrite_budget_ms},
                 {"--use-wait-ms N", "How long a USE waits for a rewrite that is under way in its session",
                  &flags->use_wait_ms},
                 {"--cache-mb N", "Size of the rewrite cache", &flags->cache_mb},
             }},
            {"Log and ledger",
             {
                 {"--log FILE", "Where the statement log goes, in place of standard output",
                  &settings.log_file},
                 {"--log-level LEVEL", "debug, info, warning or error, for events on standard error",
                  &flags->log_level},
                 {"--log-full-text", "Also log SQL text, with its literals", &settings.gateway.log_full_text},
                 {"--retention-days N", "How long the ledger keeps a record", &flags->retention_days},
                 {"--ledger-wait-ms N", "How long a request waits for a ledger read or write",
                  &flags->ledger_wait_ms},
             }},
            {"Limits",
             {
                 {"--threads N", "I/O threads; unless given, one for each core, up to 8", &flags->threads},
                 {"--max-connections N", "Client connections open at once", &flags->max_connections},
                 {"--client-timeout SECONDS", "For a request's headers, and each pause in its body",
                  &flags->client_timeout},
                 {"--upstream-timeout SECONDS", "For a reply", &flags->upstream_timeout},
                 {"--drain-delay SECONDS", "After SIGTERM, how long to go on serving while /healthz fails",
                  &flags->drain_delay},
                 {"--drain-timeout SECONDS", "How long running requests get after that",
                  &flags->drain_timeout},
             }},
            {"Shadow trials, which need the service login",
             {
                 {"--trial-concurrency N", "Trials that may run at once", &flags->trial_concurrency},
                 {"--trial-timeout SECONDS", "After this, a trial is cancelled", &flags->trial_timeout},
                 {"--recheck-hours N", "How often a proven rewrite is tried again", &flags->recheck_hours},
                 {"--verdict-days N", "How long a verdict lasts after its last trial", &flags->verdict_days},
                 {"--catalog-refresh-hours N", "How often the service login fetches the catalog",
                  &flags->catalog_refresh_hours},
                 {"--credit-price DOLLARS", "The price of one credit, in the live report",
                  &settings.shadow.credit_price},
             }},
        })),
        [flags] { return run(*flags); },
        "SIGHUP reloads the policies, certificate and catalog. SIGTERM lets running requests finish.\n\n"
        "Example:\n"
        "  mkdir teams && printf 'team: default\\nmode: observe\\n' > teams/default.yaml\n"
        "  firn certs --out tls --host localhost\n"
        "  firn serve --listen 127.0.0.1:8443 --upstream https://ACCOUNT.snowflakecomputing.com \\\n"
        "      --cert tls/server.pem --key tls/server.key --policies teams --state state",
    };
}

}  // namespace firn::cli
