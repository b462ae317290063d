// A name as people write it, and as Snowflake stores it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace firn::proxy::snowflake {

/// What one identifier stands for: upper case, unless it is in double quotes. Unset if `written` has neither
/// those nor only letters, digits, _ and $.
std::optional<std::string> stored_name(std::string_view written);

/// The way back, with quotes only if they are needed.
std::string written_name(std::string_view stored);

/// Database, schema and table, without their quotes. Those that the name leaves out are empty.
std::array<std::string, 3> parts_of(std::string_view name);

}  // namespace firn::proxy::snowflake
