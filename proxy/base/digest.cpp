#include "proxy/base/digest.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

namespace firn::proxy {

std::string digest(std::string_view text) {
    // Made once: setting up costs more than hashing a token.
    static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                                       EVP_MD_CTX_free);
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    if (!context || EVP_DigestInit_ex(context.get(), sha256, nullptr) != 1 ||
        EVP_DigestUpdate(context.get(), text.data(), text.size()) != 1 ||
        EVP_DigestFinal_ex(context.get(), bytes.data(), nullptr) != 1) {
        throw std::runtime_error("OpenSSL offers no SHA-256");
    }
    constexpr std::string_view digits = "0123456789abcdef";
    std::string hex(32, '0');
    for (std::size_t i = 0; i < hex.size() / 2; ++i) {
        hex[2 * i] = digits[bytes[i] / 16];
        hex[2 * i + 1] = digits[bytes[i] % 16];
    }
    return hex;
}

std::uint64_t quick_hash(std::string_view text) {
    return XXH3_64bits(text.data(), text.size());
}

std::string derived_uuid(std::string_view seed) {
    std::string uuid = digest(seed);
    // The version and variant that drivers' own ids have.
    uuid[12] = '4';
    uuid[16] = '8';
    for (const std::size_t dash : {8, 13, 18, 23}) {
        uuid.insert(dash, 1, '-');
    }
    return uuid;
}

std::string random_uuid() {
    std::array<unsigned char, 16> seed{};
    if (RAND_bytes(seed.data(), seed.size()) != 1) {
        throw std::runtime_error("OpenSSL has no source of randomness");
    }
    return derived_uuid({reinterpret_cast<const char*>(seed.data()), seed.size()});
}

bool is_plain_id(std::string_view text) {
    // A table, since no branch predictor can guess which of a random id's characters are digits.
    static constexpr std::array<bool, 256> allowed = [] {
        std::array<bool, 256> table{};
        for (int c = 0; c < 128; ++c) {
            table[c] = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        }
        table['-'] = table['_'] = true;
        return table;
    }();
    const auto plain = [](unsigned char c) { return allowed[c]; };
    return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, plain);
}

std::string decode_base64url(std::string_view text) {
    std::string standard(text);
    std::ranges::replace(standard, '-', '+');
    std::ranges::replace(standard, '_', '/');
    standard.append((4 - standard.size() % 4) % 4, '=');
    const auto padding = std::ranges::count(standard, '=');
    std::string bytes(standard.size(), '\0');
    const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                     reinterpret_cast<const unsigned char*>(standard.data()),
                                     static_cast<int>(standard.size()));
    bytes.resize(size > padding ? static_cast<std::size_t>(size - padding) : 0);
    return bytes;
}

}  // namespace firn::proxy
