#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace firn::sql {

/// XXH3. Its values are stored in ledgers, so it must never change.
std::uint64_t hash(std::string_view bytes, std::uint64_t seed = 0);

std::string to_hex(std::uint64_t value);

}  // namespace firn::sql
