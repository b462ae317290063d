// Logins, renewals and credentials. Their bodies hold secrets; only what is named here is taken from them.
#pragma once

#include "proxy/net/http.hpp"
#include "proxy/snowflake/session.hpp"

namespace firn::proxy::snowflake {

/// What a driver's request is authorised with: the session token, if it has the usual form.
std::string token_of(const net::Request& request);

struct Login {
    Session session;    ///< Set its parameters to the account's first.
    std::string token;  ///< Empty unless the login was accepted.
    std::string code;   ///< Of a refusal.
    /// The credential was a token that names its own user, so LOGIN_NAME may be missing or unchecked.
    bool by_opaque_token = false;

    void read_request(const std::string& text);
    void read_reply(const std::string& text);
};

struct Renewal {
    std::string old_token;
    std::string new_token;  ///< Empty unless the renewal was accepted.
    std::string snowflake_id;

    void read_request(const std::string& text);
    void read_reply(const std::string& text);
};

/// The SQL API has no sessions: each call stands for one. Only a key-pair JWT names the user, and firn
/// cannot check its signature. The claim may pick a policy, since Snowflake runs nothing if it is false,
/// but nothing may be recorded or spent on it until Snowflake has accepted the call.
Session sql_api_caller(const net::Request& request);

}  // namespace firn::proxy::snowflake
