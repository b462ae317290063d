#include "proxy/snowflake/reply.hpp"

#include <array>

#include "proxy/base/digest.hpp"
#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

using enum Reply::State;

/// Errors that Snowflake raises before it runs anything. docs/proxy.md lists them too.
constexpr std::array<std::string_view, 10> compile_errors = {
    "000904",  // Invalid identifier.
    "000979",  // Not a valid GROUP BY expression.
    "001003",  // Syntax error.
    "001044",  // Invalid argument types.
    "001104",  // Neither an aggregate nor in GROUP BY.
    "002003",  // Object missing or not authorised.
    "002025",  // Duplicate column name.
    "002028",  // Ambiguous column name.
    "002031",  // Unsupported subquery type.
    "002043",  // Object missing, or operation impossible.
};

/// Snowflake publishes no list of codes, so its own wording counts as well, except with the codes
/// from 100000 up, which come from execution.
bool is_compile_error(std::string_view code, std::string_view message) {
    return contains(compile_errors, code) ||
           (code.starts_with('0') && message.starts_with("SQL compilation error"));
}

std::string code_from(json::Value value) {
    constexpr std::size_t width = 6;
    const std::string code = value.text();
    if (code.empty() || code.size() > width || code.find_first_not_of("0123456789") != std::string::npos) {
        return {};
    }
    return std::string(width - code.size(), '0') + code;
}

void read_context(json::Value data, Session& session) {
    const auto [role, warehouse, database, schema, parameters] = data.pick(
        {"finalRoleName", "finalWarehouseName", "finalDatabaseName", "finalSchemaName", "parameters"});
    const auto take = [](std::string& name, json::Value value) {
        if (value.exists() && value.string() != name) {
            name = name_from(value);
        }
    };
    take(session.context.role, role);
    take(session.context.warehouse, warehouse);
    take(session.context.database, database);
    take(session.context.schema, schema);
    session.context_in_doubt = false;
    session.parameters.set_all(parameters);
}

}  // namespace

Reply Reply::from_status(int status, Api api) {
    if (api == Api::driver) {
        return {status == 200 ? unreadable : no_verdict};
    }
    switch (status) {
        case 200:
            return {succeeded};
        case 202:
            return {running};
        case 408:
        case 422:
            return {failed};
        default:
            return {no_verdict};
    }
}

void Reply::read_body(const std::string& text, Api api, Session& session) {
    const json::Document document(text);
    const auto [success, stated_code, data] = document.root().pick({"success", "code", "data"});
    if (state == no_verdict || (api == Api::driver && !success.exists())) {
        return;
    }
    code = code_from(stated_code);
    const auto [id, total] = api == Api::driver ? data.pick({"queryId", "total"})
                                                : std::array{document["statementHandle"],
                                                             document["resultSetMetaData"]["numRows"]};
    query_id = is_plain_id(id.string()) ? id.string() : "";
    if (total.is_number()) {
        rows = total.integer();
    }
    if (api == Api::driver) {
        session_refused = code.starts_with("3901") || code.starts_with("3903");
        if (code == "333333" || code == "333334") {
            state = running;
        } else if (success.is_true()) {
            state = succeeded;
            read_context(data, session);
        } else {
            state = session_refused ? no_verdict : failed;
        }
    }
    if (state == failed && is_compile_error(code, document["message"].string())) {
        state = did_not_compile;
        cites_a_line = document["message"].string().find(" line ") != std::string_view::npos;
    }
}

net::Response cancelled_reply() {
    return net::make_response(
        200, "application/json",
        R"({"data":{"sqlState":"57014"},"code":"000604","message":"SQL execution canceled","success":false})");
}

net::Response empty_success() {
    return net::make_response(200, "application/json",
                              R"({"data":null,"code":null,"message":null,"success":true})");
}

}  // namespace firn::proxy::snowflake
