// Hashes and ids.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace firn::proxy {

/// 128 bits of SHA-256, in hex: it names a secret without revealing it.
std::string digest(std::string_view text);

/// For looking text up. It keeps no secret, and a hit must still compare the text.
/// Ledgers store it, so it must never change.
std::uint64_t quick_hash(std::string_view text);

/// A UUID that depends only on `seed`, so that every process arrives at the same one.
std::string derived_uuid(std::string_view seed);
std::string random_uuid();

/// Whether text from outside looks like an id, and so is safe in a log and in a URL's path.
bool is_plain_id(std::string_view text);

/// Empty if `text` is not Base64 in its URL form.
std::string decode_base64url(std::string_view text);

}  // namespace firn::proxy
