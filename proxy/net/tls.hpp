// TLS settings for each side. Both throw std::runtime_error, naming the file and the cause.
#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;
struct ssl_session_st;

namespace firn::proxy::net {

/// A connection keeps the context that it began with, so replacing one drops no connection.
using TlsContext = std::shared_ptr<ssl_ctx_st>;
/// Lets a new connection to the same server skip the certificates, which are most of a handshake's cost.
using TlsSession = std::shared_ptr<const ssl_session_st>;

TlsContext server_tls(const std::string& certificate_chain_file, const std::string& key_file);

/// Trusts only `ca_file`, or the system's roots if that is empty.
TlsContext client_tls(const std::string& ca_file);

/// The first cause in OpenSSL's error queue for this thread, which it empties.
std::string take_tls_error();

}  // namespace firn::proxy::net
