#include "proxy/snowflake/login.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

constexpr std::array<std::string_view, 3> opaque_token_authenticators = {"OAUTH", "PROGRAMMATIC_ACCESS_TOKEN",
                                                                         "WORKLOAD_IDENTITY"};

/// The user whom a key-pair JWT names, or nothing for another kind of token.
std::string key_pair_user(std::string_view token) {
    const std::vector<std::string_view> parts = split(token, '.');
    if (parts.size() != 3) {
        return {};
    }
    const json::Document claims(decode_base64url(parts[1]));
    const std::string subject = name_from(claims["sub"]);  // ACCOUNT.USER
    // An OAuth token can be a JWT too, but its subject is not Snowflake's name for the user.
    if (!claims["iss"].string().starts_with(subject + ".SHA256:")) {
        return {};
    }
    return to_upper(subject.substr(subject.find('.') + 1));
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

void Login::read_request(const std::string& text) {
    const json::Document document(text);
    const json::Value data = document["data"];
    if (!data.is_object() || data.repeats_a_key()) {
        return;
    }
    session.identified = true;
    const std::string authenticator = to_upper(data["AUTHENTICATOR"].string());
    by_opaque_token = contains(opaque_token_authenticators, authenticator);
    session.context.user = authenticator == "SNOWFLAKE_JWT" ? key_pair_user(data["TOKEN"].string())
                                                            : to_upper(name_from(data["LOGIN_NAME"]));
    const std::string application = name_from(data["CLIENT_ENVIRONMENT"]["APPLICATION"]);
    session.context.application = application.empty() ? name_from(data["CLIENT_APP_ID"]) : application;
    session.parameters.set_all(data["SESSION_PARAMETERS"]);
}

void Login::read_reply(const std::string& text) {
    const json::Document document(text);
    const json::Value data = document["data"];
    // The first step of a multi-factor login succeeds without a token.
    token = document["success"].is_true() ? data["token"].string() : "";
    code = document["code"].text();
    if (by_opaque_token) {
        // If the client and Snowflake give different names, either could be the one that policies use.
        const std::string shown = to_upper(name_from(data["displayUserName"]));
        std::string& user = session.context.user;
        user = user.empty() || user == shown ? shown : "";
    }
    const json::Value granted = data["sessionInfo"];
    session.snowflake_id = data["sessionId"].text();
    session.context.role = name_from(granted["roleName"]);
    session.context.warehouse = name_from(granted["warehouseName"]);
    session.context.database = name_from(granted["databaseName"]);
    session.context.schema = name_from(granted["schemaName"]);
    session.parameters.set_all(data["parameters"]);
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
    constexpr std::string_view type = "X-Snowflake-Authorization-Token-Type";
    Session session;
    session.identified = true;
    if (!request.headers.has(type) || equals_ignoring_case(request.headers.get(type), "KEYPAIR_JWT")) {
        session.context.user = key_pair_user(request.headers.get("Authorization"));
    }
    // A client may sign a new JWT for each call, retries included.
    const std::string& user = session.context.user;
    session.id = digest(user.empty() ? "token " + token_of(request) : "user " + user);
    return session;
}

}  // namespace firn::proxy::snowflake
