// Numbers and times, as exports spell them. Each function gives nothing for a text that it cannot read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace firn::advisor {

/// A count or a size, perhaps with its thousands grouped. Never negative.
std::optional<double> parse_number(std::string_view text, bool has_decimal_comma = false);

/// Milliseconds since 1970. A time with no offset is in UTC. `format` is for strptime, up to the seconds;
/// if it is empty, each usual and unambiguous form is tried.
std::optional<std::int64_t> parse_time(std::string_view text, const std::string& format);

}  // namespace firn::advisor
