#include "rewriter/sql/hash.hpp"

#include <xxhash.h>

#include <cinttypes>
#include <cstdio>

namespace firn::sql {

std::uint64_t hash(std::string_view bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string to_hex(std::uint64_t value) {
    char digits[17];
    std::snprintf(digits, sizeof digits, "%016" PRIx64, value);
    return digits;
}

}  // namespace firn::sql
