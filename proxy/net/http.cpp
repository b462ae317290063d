#include "proxy/net/http.hpp"

#include <boost/beast/http/status.hpp>

#include "proxy/base/text.hpp"

namespace firn::proxy::net {
namespace {

auto named(std::string_view name) {
    return [name](const Headers::Field& field) { return equals_ignoring_case(field.name, name); };
}

/// Fails again with the error that was being handled when it was made.
struct BrokenBody final : BodySource {
    Task<std::string> read() override { std::rethrow_exception(cause); }

    std::exception_ptr cause = std::current_exception();
};

}  // namespace

std::string_view Headers::get(std::string_view name) const {
    const auto first = std::ranges::find_if(fields_, named(name));
    if (first == fields_.end() || std::any_of(first + 1, fields_.end(), named(name))) {
        return {};
    }
    return first->value;
}

bool Headers::has(std::string_view name) const {
    return std::ranges::any_of(fields_, named(name));
}

void Headers::add(std::string_view name, std::string_view value) {
    constexpr std::size_t usual_fields = 8;
    fields_.reserve(usual_fields);
    fields_.emplace_back(name, value);
}

void Headers::set(std::string_view name, std::string_view value) {
    if (get(name) != value) {
        remove(name);
        add(name, value);
    }
}

void Headers::remove(std::string_view name) {
    std::erase_if(fields_, named(name));
}

Task<> Body::buffer(std::size_t limit) {
    return !is_whole() && length <= limit ? read_past(limit) : Task<>::done();
}

Task<> Body::read_past(std::size_t limit) {
    try {
        while (rest && bytes.size() <= limit) {
            const std::string piece = co_await rest->read();
            bytes += piece;
            if (piece.empty()) {
                rest.reset();
            }
        }
    } catch (const Error&) {
        rest = std::make_unique<BrokenBody>();
    }
}

std::string_view Request::path() const {
    return std::string_view(target).substr(0, target.find('?'));
}

std::string_view Request::parameter(std::string_view name) const {
    const std::string_view query =
        std::string_view(target).substr(std::min(path().size() + 1, target.size()));
    if (query.find(name) == std::string_view::npos) {
        return {};
    }
    std::optional<std::string_view> found;
    for (const std::string_view pair : split(query, '&')) {
        if (pair.starts_with(name) && pair.substr(name.size()).starts_with('=')) {
            if (found) {
                return {};
            }
            found = pair.substr(name.size() + 1);
        }
    }
    return found.value_or(std::string_view());
}

void Request::replace_parameter(std::string_view name, std::string_view value) {
    if (const std::string_view old = parameter(name); !old.empty()) {
        target.replace(static_cast<std::size_t>(old.data() - target.data()), old.size(), value);
    }
}

Response make_response(int status, std::string_view content_type, std::string body) {
    namespace http = boost::beast::http;
    Response response;
    response.status = status;
    response.reason = http::obsolete_reason(http::int_to_status(static_cast<unsigned>(status)));
    response.headers.add("Content-Type", content_type);
    response.body.bytes = std::move(body);
    return response;
}

Response plain_response(int status, std::string text) {
    return make_response(status, "text/plain; charset=utf-8", std::move(text));
}

}  // namespace firn::proxy::net
