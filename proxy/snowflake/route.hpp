// Which of Snowflake's endpoints a request is for, as far as firn needs to know.
#pragma once

#include <string>

#include "proxy/net/http.hpp"

namespace firn::proxy::snowflake {

/// The drivers' own protocol, with sessions, or the published SQL API v2, without.
enum class Api { driver, sql_api };

struct Route {
    enum class Kind {
        login,
        renewal,
        logout,
        statement,
        poll,         ///< Asks for a statement's result, by query id.
        abort,        ///< Cancels a statement, by the request id in its body.
        about_query,  ///< Any other call that names a query id: its status, or a cancel.
        other,
    };

    Kind kind = Kind::other;
    Api api = Api::driver;
    std::string query_id;
};

Route route_of(const net::Request& request);

/// Points a request whose route names a query at another one.
void replace_query_id(net::Request& request, const Route& route, std::string_view query_id);

}  // namespace firn::proxy::snowflake
