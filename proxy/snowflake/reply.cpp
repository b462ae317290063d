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

/// As in "syntax error line 1 at position 7", and unlike a table called "order line items".
bool cites_a_line(std::string_view message) {
    constexpr std::string_view words = "error line ";
    const std::size_t at = message.find(words);
    return at != std::string_view::npos && message.find_first_of("0123456789", at) == at + words.size();
}

std::string code_from(json::Raw value) {
    constexpr std::size_t width = 6;
    const std::string code = value.text();
    if (code.empty() || code.size() > width || code.find_first_not_of("0123456789") != std::string::npos) {
        return {};
    }
    return std::string(width - code.size(), '0') + code;
}

void take_name(std::string& name, json::Raw value) {
    if (value.exists()) {
        name = value.is_string() ? name_from(value.text()) : "";
    }
}

/// Keeps what both APIs say of a statement.
void take_result(Reply& reply, json::Raw code, json::Raw query_id, json::Raw rows) {
    reply.code = code_from(code);
    reply.query_id = query_id.text();
    if (!is_plain_id(reply.query_id)) {
        reply.query_id.clear();
    }
    reply.rows = rows.integer();
}

void look_for_compile_error(Reply& reply, json::Raw message) {
    if (reply.state != failed) {
        return;
    }
    const std::string text = message.text();
    if (is_compile_error(reply.code, text)) {
        reply.state = did_not_compile;
        reply.cites_a_line = cites_a_line(text);
    }
}

void read_sql_api_reply(Reply& reply, std::string_view text) {
    static constexpr json::Path paths[] = {
        {"", "code"}, {"", "message"}, {"", "statementHandle"}, {"resultSetMetaData", "numRows"}};
    const auto [code, message, query_id, rows] = json::skim(text, paths);
    take_result(reply, code, query_id, rows);
    look_for_compile_error(reply, message);
}

/// A reply to PUT or GET, which gives no context.
bool is_about_a_transfer(std::string_view text) {
    static constexpr json::Path paths[] = {{"data", "command"}};
    return json::skim(text, paths)[0].exists();
}

void read_driver_reply(Reply& reply, std::string_view text, Session& session) {
    static constexpr json::Path paths[] = {
        {"", "success"},
        {"", "code"},
        {"", "message"},
        {"data", "queryId"},
        {"data", "total"},
        {"data", "parameters"},
        {"data", "finalRoleName"},
        {"data", "finalWarehouseName"},
        {"data", "finalDatabaseName"},
        {"data", "finalSchemaName"},
    };
    const auto [success, code, message, query_id, rows, parameters, role, warehouse, database, schema] =
        json::skim(text, paths);
    if (!success.exists()) {
        return;
    }
    take_result(reply, code, query_id, rows);
    reply.session_refused = reply.code.starts_with("3901") || reply.code.starts_with("3903");
    if (reply.code == "333333" || reply.code == "333334") {
        reply.state = running;
    } else if (success.json == "true" || json::Document(success.json).root().is_true()) {
        reply.state = succeeded;
        take_name(session.context.role, role);
        take_name(session.context.warehouse, warehouse);
        take_name(session.context.database, database);
        take_name(session.context.schema, schema);
        session.context_in_doubt &= !role.exists() && is_about_a_transfer(text);
        session.parameters.set_reported(parameters);
    } else {
        reply.state = reply.session_refused ? no_verdict : failed;
    }
    look_for_compile_error(reply, message);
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
    if (state == no_verdict) {
        return;
    }
    if (api == Api::driver) {
        read_driver_reply(*this, text, session);
    } else {
        read_sql_api_reply(*this, text);
    }
}

net::Response cancelled_reply() {
    return net::make_response(
        200, "application/json",
        R"({"data":{"sqlState":"57014"},"code":"000604","message":"SQL execution canceled","success":false})");
}

net::Response not_repeated_reply() {
    return net::make_response(
        200, "application/json",
        R"({"data":{"sqlState":"57014"},"code":"000604","success":false,"message":"firn did not repeat this )"
        R"(statement: its session or tables may have changed since an earlier attempt, which may have run."})");
}

net::Response empty_success() {
    return net::make_response(200, "application/json",
                              R"({"data":null,"code":null,"message":null,"success":true})");
}

}  // namespace firn::proxy::snowflake
