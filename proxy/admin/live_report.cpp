#include "proxy/admin/live_report.hpp"

#include "proxy/net/error.hpp"
#include "proxy/shadow/report.hpp"

namespace firn::proxy::admin {
namespace {

/// Each holds the figures of all its shapes.
constexpr long most_being_sent = 3;

const shadow::ReportFormat* format_at(std::string_view path) {
    constexpr std::string_view stem = "/report.";
    if (path == "/report") {
        return shadow::report_format("html");
    }
    return path.starts_with(stem) ? shadow::report_format(path.substr(stem.size())) : nullptr;
}

class ReportBody final : public net::BodySource {
public:
    /// `text` reads `store`.
    ReportBody(std::shared_ptr<ledger::Store> store, shadow::ReportText text, net::Workers& worker, Log& log)
        : store_(std::move(store)), text_(std::move(text)), worker_(worker), log_(log) {}

    Task<std::string> read() override {
        std::string piece;
        const std::function<void()> render = [&] { piece = text_.next_piece(); };
        try {
            if (text_.has_more()) {
                co_await worker_.run(render, Deadline::max());
            }
        } catch (const std::runtime_error& error) {
            log_.event(Level::warning, "report_cut_off", json::Object().string("cause", error.what()));
            throw net::Error(net::Error::Kind::broken, error.what());
        }
        co_return std::move(piece);
    }

private:
    const std::shared_ptr<ledger::Store> store_;
    shadow::ReportText text_;
    net::Workers& worker_;
    Log& log_;
};

}  // namespace

bool LiveReport::serves(std::string_view path) {
    return format_at(path) != nullptr;
}

Task<net::Response> LiveReport::answer(std::string_view path) {
    const shadow::ReportFormat& format = *format_at(path);
    net::Response response;
    const std::function<void()> render = [&] {
        try {
            response = begin(format);
        } catch (const std::exception& error) {
            response = net::plain_response(503, std::string(error.what()) + "\n");
        }
    };
    co_await worker_->run(render, Deadline::max());
    response.headers.add("X-Content-Type-Options", "nosniff");
    response.headers.add("Cache-Control", "no-store");
    co_return std::move(response);
}

net::Response LiveReport::begin(const shadow::ReportFormat& format) {
    if (format.kind == shadow::ReportFormat::Kind::json && store_.use_count() >= most_being_sent) {
        return net::plain_response(
            503, std::to_string(most_being_sent) + " reports are still being sent: try again\n");
    }
    std::shared_ptr<ledger::Store> store = store_.lock();
    if (!store) {
        store_ = store = opener_.open();
    }
    shadow::ReportText text(shadow::gather_savings(*store, credit_price_), *store, format);
    net::Response response = net::make_response(200, format.content_type, text.next_piece());
    if (text.has_more()) {
        response.body.rest = std::make_unique<ReportBody>(store, std::move(text), *worker_, log_);
    }
    return response;
}

}  // namespace firn::proxy::admin
