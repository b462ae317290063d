#include "proxy/snowflake/login.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

/// ACCOUNT.USER, or nothing for another kind of token.
std::string key_pair_subject(const net::Request& request) {
    constexpr std::string_view type_header = "X-Snowflake-Authorization-Token-Type";
    const std::vector<std::string_view> parts = split(request.headers.get("Authorization"), '.');
    const bool other_type = request.headers.has(type_header) &&
                            !equals_ignoring_case(request.headers.get(type_header), "KEYPAIR_JWT");
    if (parts.size() != 3 || other_type) {
        return {};
    }
    const json::Document claims(decode_base64url(parts[1]));
    const std::string subject = name_from(claims["sub"]);
    // An OAuth token can be a JWT too, but its subject is not Snowflake's name for the user.
    return claims["iss"].string().starts_with(subject + ".SHA256:") ? subject : std::string();
}

}  // namespace

std::string token_of(const net::Request& request) {
    constexpr std::string_view opening = "Snowflake Token=\"";
    const std::string_view header = request.headers.get("Authorization");
    if (header.size() > opening.size() && header.starts_with(opening) && header.ends_with('"')) {
        return std::string(header.substr(opening.size(), header.size() - opening.size() - 1));
    }
    return std::string(header).append(request.headers.get("X-Snowflake-External-Session-ID"));
}

void read_login_request(const std::string& text, Session& session) {
    const json::Document document(text);
    const json::Value data = document["data"];
    if (!data.is_object() || data.repeats_a_key()) {
        return;
    }
    session.identified = true;
    session.context.user = to_upper(name_from(data["LOGIN_NAME"]));
    const std::string application = name_from(data["CLIENT_ENVIRONMENT"]["APPLICATION"]);
    session.context.application = application.empty() ? name_from(data["CLIENT_APP_ID"]) : application;
    session.parameters.set_all(data["SESSION_PARAMETERS"]);
}

std::optional<std::string> read_login_reply(const std::string& text, Session& session) {
    const json::Document document(text);
    const json::Value data = document["data"];
    // The first step of a multi-factor login succeeds without a token.
    if (!document["success"].is_true() || data["token"].string().empty()) {
        return std::nullopt;
    }
    const json::Value granted = data["sessionInfo"];
    session.snowflake_id = data["sessionId"].text();
    session.context.role = name_from(granted["roleName"]);
    session.context.warehouse = name_from(granted["warehouseName"]);
    session.context.database = name_from(granted["databaseName"]);
    session.context.schema = name_from(granted["schemaName"]);
    session.parameters.set_all(data["parameters"]);
    return std::string(data["token"].string());
}

void Renewal::read_request(const std::string& text) {
    const json::Document document(text);
    old_token = document["oldSessionToken"].string();
}

void Renewal::read_reply(const std::string& text) {
    const json::Document document(text);
    if (document["success"].is_true()) {
        new_token = document["data"]["sessionToken"].string();
        snowflake_id = document["data"]["sessionId"].text();
    }
}

Session sql_api_caller(const net::Request& request) {
    const std::string subject = key_pair_subject(request);
    Session session;
    session.identified = true;
    // A client may sign a new JWT for each call, retries included.
    session.id = digest(subject.empty() ? "token " + token_of(request) : "subject " + subject);
    session.context.user = to_upper(subject.substr(subject.find('.') + 1));
    return session;
}

}  // namespace firn::proxy::snowflake
