#include "proxy/admin/probe.hpp"

#include <future>

#include "proxy/base/text.hpp"
#include "proxy/net/loop.hpp"
#include "proxy/net/upstream.hpp"

namespace firn::proxy::admin {
namespace {

constexpr std::chrono::seconds patience{3};
constexpr std::size_t longest_answer = 200;

Task<> ask(net::Upstream& admin, const net::HostPort& address, std::promise<Health>& answer) {
    Health health;
    try {
        net::Request request{"GET", "/healthz"};
        net::Response response = co_await admin.handle(request);
        co_await response.body.buffer(longest_answer);
        health.is_ready = response.status == 200;
        health.text = trim(response.body.bytes.substr(0, longest_answer));
    } catch (const std::exception& error) {
        health.text = "no answer from " + address.text() + ": " + error.what();
    }
    answer.set_value(health);
}

}  // namespace

Health probe(net::HostPort address) {
    if (address.host == "0.0.0.0" || address.host == "::") {
        address.host = address.host == "::" ? "::1" : "127.0.0.1";
    }
    net::UpstreamSettings settings{.origin = {.address = address, .tls = false}};
    settings.connect_timeout = settings.reply_timeout = patience;
    const std::unique_ptr<Log> log = open_log("", Level::error);
    Counters counters;
    std::promise<Health> answer;
    std::future<Health> answered = answer.get_future();

    net::Loop loop(0);
    net::Upstream admin(settings, {}, 1, *log, counters);
    loop.spawn([&] { return ask(admin, address, answer); });
    Health health = answered.get();
    loop.drain(Clock::now());
    loop.join();
    return health;
}

}  // namespace firn::proxy::admin
