// Who firn is when it logs in by itself, for trials, the catalog and its commands.
#pragma once

#include <string>

#include "proxy/base/json_writer.hpp"

namespace firn::proxy::snowflake {

/// The secret is a private key or a programmatic access token: in one of the files, or else in
/// FIRN_SERVICE_KEY or FIRN_SERVICE_TOKEN. FIRN_SERVICE_KEY_PASSPHRASE opens an encrypted key.
struct Credentials {
    std::string account;
    std::string user;
    std::string key_file;
    std::string token_file;

    /// The members of a login request that say who logs in, with the proof. The secret is read anew each
    /// time, so it can be rotated. Throws std::runtime_error, which names the cause and never the secret.
    json::Object login_fields() const;
};

}  // namespace firn::proxy::snowflake
