// Figures and names as people read them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "advisor/text/ascii.hpp"

namespace firn::advisor {

/// `pattern` with each `{}` replaced by the next value. Unlike fmt::format, it costs no time to compile.
std::string fill(std::string_view pattern, std::initializer_list<std::string_view> values);

/// With a space for each control character but the line break, so that it cannot steer a terminal.
std::string printable(std::string_view text);

namespace format {

std::string count(double value);                          ///< 12,345
std::string count(double value, std::string_view noun);   ///< 1 run; 2 runs
std::string decimal(double value, int places);            ///< 12345.68, for machines
std::string amount(double value);                         ///< 0.04; 3.1; 1,235
std::string dollars(double value);                        ///< $0.40; $1,235
std::string percent(double share);                        ///< 0.4%; 37%
std::string bytes(double value);                          ///< 1.5 GB
std::string duration(double milliseconds);                ///< 4.0 s; 12 min; 3.5 h
std::string date(std::int64_t milliseconds_since_epoch);  ///< 2026-03-01, in UTC

}  // namespace format
}  // namespace firn::advisor
