#include "proxy/service.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <thread>

#include <csignal>

#include "proxy/admin/admin.hpp"
#include "proxy/admin/samples.hpp"
#include "proxy/base/watched_files.hpp"
#include "proxy/ledger/folder_claim.hpp"
#include "proxy/net/certificates.hpp"
#include "proxy/policy/watcher.hpp"
#include "proxy/shadow/catalog_keeper.hpp"

namespace firn::proxy {
namespace {

namespace fs = std::filesystem;

/// Drivers poll a running statement about every 45 s.
constexpr std::chrono::minutes abandoned_after{15};
constexpr std::chrono::seconds last_writes_within{10};

constexpr Metric reload_broken{
    "firn_reload_broken", "1 while a new certificate or catalog cannot be used and the older one applies."};
constexpr Metric ledger_in_use{"firn_ledger_in_use", "1 while another firn serves from this SQLite ledger."};

/// Its own connection, and the one to Snowflake.
constexpr std::size_t descriptors_per_client = 2;

std::size_t descriptor_limit() {
    rlimit files{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
}

/// Returns the signals that the main thread is to wait for. Threads started later inherit their blocking.
sigset_t prepare_process() {
    // A closed socket or a full file is an error for the writer to handle, not the end of the process.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    // The log and the ledger name users and roles.
    ::umask(::umask(0) | S_IRWXO);
    // The usual soft limit is 1,024.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
        sigaddset(&signals, signal);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

/// A little before it is valid, since its issuer's clock may be ahead.
std::time_t usable_from(const net::TlsContext& server) {
    constexpr std::time_t ten_minutes = 600;
    return net::start_of(server) - ten_minutes;
}

void require_valid(const net::TlsContext& server, const std::string& file) {
    if (net::expiry_of(server) < std::time(nullptr)) {
        throw std::runtime_error("the certificate " + file + " has expired");
    }
    if (usable_from(server) > std::time(nullptr)) {
        throw std::runtime_error("the certificate " + file + " is not valid yet");
    }
}

net::Server::Loops start_loops(std::size_t count) {
    net::Server::Loops loops;
    for (std::size_t index = 0; index < count; ++index) {
        loops.push_back(std::make_unique<net::Loop>(index));
    }
    return loops;
}

class Service {
public:
    explicit Service(const ServiceSettings& settings) : settings_(settings) {
        set_policies(policy_watcher_.load_at_start());
        load_catalog();
        json::Object addresses;
        addresses.string("listen", server_.address().text());
        if (settings.admin) {
            net::ServerSettings admin_settings;
            admin_settings.address = *settings.admin;
            admin_settings.max_connections = 100;
            admin_server_.emplace(admin_settings, nullptr, admin_loops_, admin_, *log_, admin_counters_);
            addresses.string("admin", admin_server_->address().text());
            admin_server_->start();
        }
        if (claim_->is_held_by_another()) {
            log_->event(Level::error, "ledger_in_use",
                        json::Object().string("cause", "another firn serves from " + state_.name() +
                                                           ": replicas need a postgresql:// URL as --state"));
        }
        warn_of_expiry();  // No reason not to start: a renewed certificate is picked up by itself.
        warn_of_few_descriptors();
        server_.start();
        addresses.string("upstream", settings.upstream.origin.address.text());
        log_->event(Level::info, "listening", addresses.string("ledger", state_.full_name()));
    }

    /// Runs on the main thread, which has nothing else to do and so may wait for the disk.
    void keep_house(bool reload_everything) {
        const bool is_due = certificate_due_at_ && *certificate_due_at_ <= std::time(nullptr);
        if (certificate_files_.changed() || reload_everything || is_due) {
            reload("certificate", [this] { load_certificate(); });
        }
        if ((catalog_files_.changed() || reload_everything) && !settings_.catalog_file.empty()) {
            reload("catalog", [this] { load_catalog(); });
        }
        if (std::optional<policy::PolicySet> policies = policy_watcher_.reload(reload_everything)) {
            set_policies(std::move(*policies));
        }
        const bool stale = analyzer_.catalog_is_stale();
        if (!std::exchange(catalog_was_stale_, stale) && stale) {
            log_->event(Level::warning, "catalog_stale",
                        json::Object().string("file", settings_.catalog_file));
        }
        claim_->try_again();
        counters_.metrics.set(ledger_in_use, {}, claim_->is_held_by_another() ? 1 : 0);
        gateway_.give_up_on_abandoned(Clock::now() - abandoned_after);
    }

    void drain() {
        claim_.reset();  // A successor may start while this process drains.
        server_.stop_keeping_connections();
        admin_.report_draining();
        log_->event(Level::info, "draining", json::Object());
        std::this_thread::sleep_for(settings_.drain_delay);
        server_.drain(Clock::now() + settings_.drain_timeout);
        gateway_.give_up_on_unanswered();
        log_->event(Level::info, "stopped", json::Object());
    }

private:
    void warn_of_expiry() {
        if (net::expiry_of_chain(tls_.copy()) < std::time(nullptr)) {
            log_->event(Level::error, "certificate_expired",
                        json::Object().string("file", settings_.certificate_file));
        }
    }

    void warn_of_few_descriptors() {
        const std::size_t needed = descriptors_per_client * settings_.server.max_connections;
        if (const std::size_t limit = descriptor_limit(); limit < needed) {
            json::Object fields;
            fields.integer("limit", static_cast<std::int64_t>(limit));
            fields.integer("needed", static_cast<std::int64_t>(needed));
            log_->event(Level::warning, "few_file_descriptors", fields);
        }
    }

    void set_policies(policy::PolicySet policies) {
        shadow_->check(policies);
        gateway_.set_policies(std::move(policies));
    }

    ledger::LedgerSettings ledger_settings() const {
        ledger::LedgerSettings settings = settings_.ledger;
        settings.is_shared = state_.is_shared();
        return settings;
    }

    shadow::Surroundings shadow_surroundings() {
        return {opener_,
                state_.is_shared(),
                [this] { return ledger_.may_be_paused(); },
                catalog_,
                settings_.catalog_file.empty(),
                *log_,
                counters_};
    }

    shadow::CatalogKeeper::Publish catalog_publisher() {
        return [this](std::shared_ptr<const Catalog> catalog, Deadline as_of) {
            analyzer_.set_catalog(std::move(catalog), as_of + settings_.catalog_max_age);
        };
    }

    void load_catalog() {
        if (settings_.catalog_file.empty()) {
            return;
        }
        std::shared_ptr<const Catalog> catalog = settings_.load_catalog(settings_.catalog_file);
        const fs::file_time_type dated = fs::last_write_time(settings_.catalog_file);
        if (std::exchange(catalog_dated_, dated) != dated) {
            // One that is dated in the future is as old as this first sight of it.
            catalog_as_of_ =
                std::min(Clock::now() - (fs::file_time_type::clock::now() - dated), Clock::now());
        }
        catalog_.replace(std::move(catalog), catalog_as_of_);
    }

    /// A file that cannot be used leaves the last good one in force.
    void load_certificate() {
        certificate_due_at_.reset();
        const net::TlsContext server = net::server_tls(settings_.certificate_file, settings_.key_file);
        if (usable_from(server) > std::time(nullptr)) {
            certificate_due_at_ = usable_from(server);
        }
        require_valid(server, settings_.certificate_file);
        tls_.set(server);
        warn_of_expiry();
    }

    void reload(std::string_view what, const std::function<void()>& load) {
        json::Object fields;
        fields.string("what", what);
        try {
            load();
            counters_.metrics.set(reload_broken, {{"what", std::string(what)}}, 0);
            log_->event(Level::info, "reloaded", fields);
        } catch (const std::exception& error) {
            counters_.metrics.set(reload_broken, {{"what", std::string(what)}}, 1);
            log_->event(Level::error, "reload_failed", fields.string("cause", error.what()));
        }
    }

    std::string metrics() const {
        admin::Levels levels;
        levels.log_losses = log_->losses();
        levels.rewrite_bytes = analyzer_.cache_bytes();
        levels.session_bytes = gateway_.session_bytes();
        levels.statement_bytes = gateway_.statement_bytes();
        levels.version = settings_.version;
        levels.max_connections =
            std::min(settings_.server.max_connections, descriptor_limit() / descriptors_per_client);
        levels.certificate_expiry = net::expiry_of_chain(tls_.copy());
        levels.catalog_is_stale = analyzer_.catalog_is_stale();
        levels.paused = ledger_.is_paused();
        levels.policy_version = gateway_.policies()->version();
        return counters_.metrics.exposition(admin::samples(counters_, levels));
    }

    // Each part is built after those that it uses, and destroyed before them.
    const ServiceSettings& settings_;
    Counters counters_;
    WatchedFiles certificate_files_{{settings_.certificate_file, settings_.key_file}};
    std::optional<std::time_t> certificate_due_at_;  ///< Of one that was installed early.
    WatchedFiles catalog_files_{{settings_.catalog_file}};
    std::optional<fs::file_time_type> catalog_dated_;
    Deadline catalog_as_of_;
    bool catalog_was_stale_ = false;
    Guarded<net::TlsContext> tls_{net::server_tls(settings_.certificate_file, settings_.key_file)};
    std::unique_ptr<Log> log_ = open_log(settings_.log_file, settings_.log_level);
    policy::Watcher policy_watcher_{settings_.policy_folder, *log_, counters_.metrics};

    net::Server::Loops loops_ = start_loops(settings_.threads);
    net::Upstream upstream_{settings_.upstream, net::client_tls(settings_.upstream_ca_file), loops_.size(),
                            *log_, counters_};
    // Bodies, parses and the ledger have threads of their own, so that none of them queues behind another.
    std::unique_ptr<net::Workers> body_workers_ = net::start_workers(settings_.threads);
    snowflake::Channel channel_{upstream_, *body_workers_};
    gateway::Analyzer analyzer_{settings_.analyzer, net::start_workers(settings_.threads + 1), counters_};
    const ledger::Location state_{settings_.state};
    const ledger::Opener opener_ = server_opener(state_);
    std::optional<ledger::FolderClaim> claim_{state_};
    // With replicas, requests also wait on these threads for writes.
    ledger::Ledger ledger_{opener_, net::start_workers(state_.is_shared() ? 4 : 1), ledger_settings(), *log_,
                           counters_};
    shadow::CatalogKeeper catalog_{catalog_publisher(), *log_};
    std::unique_ptr<shadow::Shadow> shadow_ = start_shadow(settings_.shadow, shadow_surroundings());
    gateway::Gateway gateway_{settings_.gateway, channel_, analyzer_, ledger_, *shadow_, *log_, counters_};
    net::Server server_{settings_.server, [this] { return tls_.copy(); }, loops_, gateway_, *log_, counters_};

    Counters admin_counters_;
    net::Server::Loops admin_loops_ = start_loops(1);
    admin::LiveReport report_{opener_, settings_.shadow.credit_price, *log_};
    admin::Admin admin_{settings_.admin_token, ledger_, report_, [this] { return metrics(); }};
    std::optional<net::Server> admin_server_;
};

}  // namespace

void check_files(const ServiceSettings& settings) {
    require_valid(net::server_tls(settings.certificate_file, settings.key_file), settings.certificate_file);
    net::client_tls(settings.upstream_ca_file);
    const ledger::Location well_formed(settings.state);
    Metrics unused;
    policy::Watcher(settings.policy_folder, *open_log("", settings.log_level), unused).load_at_start();
    if (!settings.catalog_file.empty()) {
        settings.load_catalog(settings.catalog_file);
    }
    if (settings.shadow.login) {
        settings.shadow.login->credentials.login_fields();
    }
}

void serve(const ServiceSettings& settings) {
    const sigset_t signals = prepare_process();
    Service service(settings);
    const timespec interval{1, 0};
    for (int signal = 0; signal != SIGTERM && signal != SIGINT;
         signal = sigtimedwait(&signals, nullptr, &interval)) {
        service.keep_house(signal == SIGHUP);
    }
    service.drain();
    // The last writes to the log and the ledger must not hold the process for ever, as a stalled pipe would.
    std::thread([] {
        std::this_thread::sleep_for(last_writes_within);
        std::_Exit(EXIT_FAILURE);
    }).detach();
}

}  // namespace firn::proxy
