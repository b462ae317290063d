#include "proxy/admin/live_report.hpp"

#include "proxy/net/error.hpp"
#include "proxy/shadow/report.hpp"
#include "proxy/shadow/report_text.hpp"

namespace firn::proxy::admin {
namespace {

const shadow::ReportFormat* format_at(std::string_view path) {
    constexpr std::string_view stem = "/report.";
    if (path == "/report") {
        return shadow::report_format("html");
    }
    return path.starts_with(stem) ? shadow::report_format(path.substr(stem.size())) : nullptr;
}

class ReportBody final : public net::BodySource {
public:
    ReportBody(std::unique_ptr<ledger::Store> store, const shadow::ReportFormat& format, double credit_price,
               net::Workers& worker)
        : store_(std::move(store)),
          text_(shadow::gather_savings(*store_, credit_price), *store_, format),
          worker_(worker) {}

    shadow::ReportText& text() { return text_; }

    Task<std::string> read() override {
        std::string piece;
        const std::function<void()> render = [&] { piece = text_.next_piece(); };
        try {
            if (text_.has_more()) {
                co_await worker_.run(render, Deadline::max());
            }
        } catch (const std::runtime_error& error) {
            throw net::Error(net::Error::Kind::broken, error.what());
        }
        co_return std::move(piece);
    }

private:
    const std::unique_ptr<ledger::Store> store_;
    shadow::ReportText text_;
    net::Workers& worker_;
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
            auto body = std::make_unique<ReportBody>(opener_.open(), format, credit_price_, *worker_);
            response = net::make_response(200, format.content_type, body->text().next_piece());
            if (body->text().has_more()) {
                response.body.rest = std::move(body);
            }
        } catch (const std::exception& error) {
            response = net::make_response(503, "text/plain; charset=utf-8", std::string(error.what()) + "\n");
        }
    };
    co_await worker_->run(render, Deadline::max());
    response.headers.add("X-Content-Type-Options", "nosniff");
    response.headers.add("Cache-Control", "no-store");
    co_return std::move(response);
}

}  // namespace firn::proxy::admin
