#include "proxy/net/server.hpp"

#include <unistd.h>

#include "proxy/base/text.hpp"
#include "proxy/net/http_stream.hpp"
#include "proxy/net/proxy_protocol.hpp"

namespace firn::proxy::net {
namespace {

constexpr auto drain_is_over = "firn is stopping, and --drain-timeout has passed";

class RequestBody final : public BodySource {
public:
    RequestBody(HttpStream& connection, Duration patience) : connection_(connection), patience_(patience) {}

    Task<std::string> read() override {
        try {
            co_return co_await connection_.read_body(patience_);
        } catch (const Error& error) {
            throw ClientError(error);
        }
    }

private:
    HttpStream& connection_;
    Duration patience_;
};

/// A target may name a host, as requests to a forward proxy do. Only its path and query count here.
void keep_path_and_query(Request& request) {
    std::string& target = request.target;
    if (const std::size_t scheme_end = target.find("://");
        target[0] != '/' && scheme_end != std::string::npos) {
        target.erase(0, target.find_first_of("/?", scheme_end + 3));
        target.insert(0, target.starts_with('/') ? "" : "/");
    }
    if (target[0] != '/' || request.method == "CONNECT") {
        throw Error(Error::Kind::malformed, "this is not a forward proxy: use its name as the host");
    }
}

Task<> read_request(HttpStream& connection, Request& request, Duration timeout) {
    try {
        Request head = co_await connection.read_request(coarse_now() + timeout);
        head.client_address = std::move(request.client_address);
        request = std::move(head);
        request.has_client_left = [&connection] { return connection.stream().has_peer_closed(); };
        keep_path_and_query(request);
        if (!connection.has_read_whole_message()) {
            request.body.rest = std::make_unique<RequestBody>(connection, timeout);
            if (equals_ignoring_case(request.headers.get("Expect"), "100-continue")) {
                co_await connection.stream().write("HTTP/1.1 100 Continue\r\n\r\n", timeout);
            }
        }
        request.headers.remove("Expect");
    } catch (const Error& error) {
        throw ClientError(error);
    }
}

int status_for(const ClientError& error) {
    switch (error.kind) {
        case Error::Kind::timed_out:
            return 408;
        case Error::Kind::too_large:
            return 431;
        default:
            return 400;
    }
}

Response failure(int status, const std::string& cause) {
    return plain_response(status, "firn: " + cause + "\n");
}

json::Object about(std::string_view client, std::string_view cause) {
    return json::Object().string("client_address", client).string("cause", cause);
}

/// Closing with unread input resets the connection, which can destroy the last reply on its way.
Task<> close_gently(Stream& stream) {
    stream.finish_writing();
    const Deadline deadline = coarse_now() + std::chrono::seconds(2);
    for (std::size_t size = 1; size > 0;) {
        std::string discarded;
        size = co_await stream.read(discarded, deadline);
    }
}

}  // namespace

Server::Server(ServerSettings settings, std::function<TlsContext()> tls, const Loops& loops, Handler& handler,
               Log& log, Counters& counters)
    : settings_(std::move(settings)),
      tls_(std::move(tls)),
      loops_(loops),
      handler_(handler),
      log_(log),
      counters_(counters),
      listener_(accepting_, settings_.address) {}

Server::~Server() {
    drain(Clock::now());
}

void Server::start() {
    accepting_.spawn([this] { return accept_connections(); });
}

void Server::drain(Deadline deadline) {
    if (std::exchange(drained_, true)) {
        return;
    }
    stop_keeping_connections();
    // In this order, so that no connection is handed to a loop that has ended.
    accepting_.drain(deadline);
    accepting_.join();
    for (const auto& loop : loops_) {
        loop->drain(deadline);
    }
    for (const auto& loop : loops_) {
        loop->join();
    }
}

Task<> Server::accept_connections() {
    const Listener::OnFailure report = [this](const std::string& cause) {
        if (accept_warnings_.is_due()) {
            log_.event(Level::error, "accept_failed", json::Object().string("cause", cause));
        }
    };
    for (std::size_t turn = 0;; ++turn) {
        const std::optional<Listener::Accepted> accepted = co_await listener_.accept(report);
        if (!accepted) {
            co_return;
        }
        if (counters_.connections_open >= settings_.max_connections) {
            refuse(accepted->peer, "too many connections");
            ::close(accepted->descriptor);
            continue;
        }
        ++counters_.connections_open;
        loops_[turn % loops_.size()]->spawn([this, connection = *accepted] { return serve(connection); });
    }
}

Task<> Server::serve(Listener::Accepted accepted) {
    IpAddress client = accepted.peer;
    std::optional<HttpStream> connection;
    bool was_admitted = false;
    try {
        connection.emplace(Stream(Socket(accepted.descriptor)));
        was_admitted = co_await admit(connection->stream(), client);
        bool open = was_admitted;
        const std::string client_text = client.text();
        // Only a client that has made a request may sit idle for long.
        for (Duration patience = settings_.request_timeout; open; patience = settings_.idle_timeout) {
            open = co_await connection->await_request(coarse_now() + patience);
            if (open) {
                open = co_await serve_request(*connection, client_text);
            }
        }
    } catch (const Error& error) {
        // One that only closes, as a balancer's check does, is no fault.
        if (!was_admitted && error.kind == Error::Kind::malformed) {
            report_failed_handshake(client, error.what());
        }
        log_.event(Level::debug, "connection_ended", about(client.text(), error.what()));
    } catch (const std::exception&) {
        log_.event(Level::error, "connection_ended", about(client.text(), "internal error"));
    }
    // Python's driver takes TLS that just stops for a fault of security. HTTP/1.0 has ended or is reset.
    if (connection && !connection->peer_is_http_1_0()) {
        connection->stream().finish_writing();
    }
    --counters_.connections_open;
}

Task<bool> Server::admit(Stream& stream, IpAddress& client) {
    const Deadline deadline = coarse_now() + settings_.request_timeout;
    ProxyHeader header;
    if (any_contains(settings_.balancers, client)) {
        co_await stream.await_first_byte(deadline);
        header = co_await read_proxy_header(stream, deadline);
        client = header.client.value_or(client);
    }
    if (!settings_.allowed_clients.empty() && !any_contains(settings_.allowed_clients, client)) {
        if (!header.is_local) {
            refuse(client, "the address is not allowed");
        } else if (balancer_warnings_.is_due()) {
            log_.event(Level::warning, "connection_refused",
                       about(client.text(), "the balancer's own address is not allowed"));
        }
        co_return false;
    }
    if (tls_) {
        co_await stream.await_first_byte(deadline);
        const TlsContext context = tls_();
        co_await stream.accept_tls(context, deadline);
    }
    co_return true;
}

/// Returns whether the connection can take another request.
Task<bool> Server::serve_request(HttpStream& connection, const std::string& client) {
    Request request;
    request.client_address = client;
    Response response;
    bool keep_alive = false;
    try {
        co_await read_request(connection, request, settings_.request_timeout);
        ++counters_.requests;
        co_await end_of_stage();
        response = co_await answer(request);
        keep_alive = connection.keeps_alive() && !connection.peer_is_http_1_0() && keeps_connections_;
    } catch (const ClientError& error) {
        ++counters_.bad_requests;
        log_.event(Level::info, "bad_request", about(client, error.what()));
        const bool was_cut_off = Loop::current().is_past_its_drain();
        response = was_cut_off ? failure(504, drain_is_over) : failure(status_for(error), error.what());
    }
    try {
        co_await connection.write_response(response, request.method == "HEAD", keep_alive,
                                           settings_.idle_timeout);
    } catch (const Error&) {
        // The client must not take a reply that broke off for whole, and in HTTP/1.0 a close can end one.
        if (connection.peer_is_http_1_0()) {
            connection.stream().reset_on_close();
        }
        throw;
    }
    if (!keep_alive) {
        co_await close_gently(connection.stream());
    }
    co_return keep_alive;
}

Task<Response> Server::answer(Request& request) {
    try {
        co_return co_await handler_.handle(request);
    } catch (const Error& error) {
        ++counters_.upstream_errors;
        const bool timed_out = error.kind == Error::Kind::timed_out;
        const std::string cause =
            timed_out && Loop::current().is_past_its_drain() ? drain_is_over : error.what();
        log_.event(Level::warning, "upstream_failed", about(request.client_address, cause));
        // Drivers retry these as they would the broken connection itself.
        co_return failure(timed_out ? 504 : 502, "no reply from upstream: " + cause);
    }
}

void Server::report_failed_handshake(const IpAddress& client, std::string_view cause) {
    ++counters_.handshakes_failed;
    if (handshake_warnings_.is_due()) {
        log_.event(Level::warning, "handshake_failed", about(client.text(), cause));
    }
}

void Server::refuse(const IpAddress& client, std::string_view cause) {
    ++counters_.connections_refused;
    log_.event(Level::warning, "connection_refused", about(client.text(), cause));
}

}  // namespace firn::proxy::net
