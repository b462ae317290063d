// The sizes of standard warehouses, and what their time costs.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace firn::proxy::snowflake {

enum class Size { xsmall, small, medium, large, xlarge, x2large, x3large, x4large, x5large, x6large };

constexpr std::array<std::string_view, 10> size_names = {
    "xsmall", "small", "medium", "large", "xlarge", "2xlarge", "3xlarge", "4xlarge", "5xlarge", "6xlarge"};

/// Each start of a warehouse is billed for at least this long.
constexpr double minimum_billed_ms = 60'000;

constexpr std::string_view to_string(Size size) {
    return size_names.at(static_cast<std::size_t>(size));
}

/// Takes Snowflake's spellings as well, such as X-Small, 2X-Large, XXLARGE and X4LARGE.
std::optional<Size> parse_size(std::string_view name);

/// For one cluster.
constexpr double credits_per_hour(Size size) {
    return 1U << static_cast<unsigned>(size);
}

/// An estimate: Snowflake bills the time that a warehouse is up, not its statements.
constexpr double credits(Size size, double milliseconds) {
    return credits_per_hour(size) * milliseconds / 3'600'000;
}

}  // namespace firn::proxy::snowflake
