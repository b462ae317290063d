#include "proxy/snowflake/route.hpp"

#include <array>

#include "proxy/base/digest.hpp"

namespace firn::proxy::snowflake {
namespace {

using enum Route::Kind;

struct Pattern {
    std::string_view method;
    std::string_view path;  ///< A star stands for a query id.
    Route::Kind kind;
    Api api = Api::driver;
};

constexpr std::array patterns = {
    Pattern{"POST", "/queries/v1/query-request", statement},
    Pattern{"POST", "/queries/v1/abort-request", Route::Kind::abort},
    Pattern{"GET", "/queries/*/result", poll},
    Pattern{"POST", "/queries/*/abort-request", about_query},
    Pattern{"GET", "/monitoring/queries/*", about_query},
    Pattern{"GET", "/monitoring/queries//*", about_query},  // As version 5 of Python's driver spells it.
    Pattern{"POST", "/session/v1/login-request", login},
    Pattern{"POST", "/session/token-request", renewal},
    Pattern{"POST", "/session", logout},
    Pattern{"POST", "/api/v2/statements", statement, Api::sql_api},
    Pattern{"POST", "/api/v2/statements/", statement, Api::sql_api},
    Pattern{"GET", "/api/v2/statements/*", poll, Api::sql_api},
    Pattern{"POST", "/api/v2/statements/*/cancel", about_query, Api::sql_api},
};

/// The query id that `path` holds, which is empty for a pattern without one.
std::optional<std::string_view> match(std::string_view pattern, std::string_view path) {
    const std::size_t star = pattern.find('*');
    if (star == std::string_view::npos) {
        return pattern == path ? std::optional(std::string_view()) : std::nullopt;
    }
    if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) ||
        !path.ends_with(pattern.substr(star + 1))) {
        return std::nullopt;
    }
    const std::string_view id = path.substr(star, path.size() - pattern.size() + 1);
    return is_plain_id(id) ? std::optional(id) : std::nullopt;
}

}  // namespace

Route route_of(const net::Request& request) {
    for (const Pattern& pattern : patterns) {
        const auto query_id =
            pattern.method == request.method ? match(pattern.path, request.path()) : std::nullopt;
        if (query_id && (pattern.kind != logout || request.parameter("delete") == "true")) {
            return {pattern.kind, pattern.api, std::string(*query_id)};
        }
    }
    return {};
}

void replace_query_id(net::Request& request, const Route& route, std::string_view query_id) {
    request.target.replace(request.path().rfind("/" + route.query_id) + 1, route.query_id.size(), query_id);
}

}  // namespace firn::proxy::snowflake
