#include "advisor/text/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ctime>

namespace firn::advisor {

std::string fill(std::string_view pattern, std::initializer_list<std::string_view> values) {
    std::string text;
    for (const std::string_view value : values) {
        const std::size_t gap = pattern.find("{}");
        text.append(pattern.substr(0, gap)).append(value);
        pattern = pattern.substr(gap == std::string_view::npos ? pattern.size() : gap + 2);
    }
    return text.append(pattern);
}

std::string printable(std::string_view text) {
    std::string result(text);
    for (std::size_t i = 0; i < result.size(); ++i) {
        const auto byte = static_cast<unsigned char>(result[i]);
        const bool ends_c1_control = i > 0 && result[i - 1] == '\xC2' && byte < 0xA0;
        if (ends_c1_control) {
            result[i - 1] = ' ';
        }
        if (ends_c1_control || (std::iscntrl(byte) != 0 && byte != '\n')) {
            result[i] = ' ';
        }
    }
    return result;
}

namespace format {

std::string decimal(double value, int places) {
    return fmt::format("{:.{}f}", std::isfinite(value) ? value : 0.0, places);
}

std::string count(double value) {
    std::string digits = decimal(std::abs(value), 0);
    for (std::size_t end = digits.size(); end > 3; end -= 3) {
        digits.insert(end - 3, ",");
    }
    return value < -0.5 ? "-" + digits : digits;
}

std::string count(double value, std::string_view noun) {
    const std::string number = count(value);
    return fmt::format("{} {}{}", number, noun, number == "1" ? "" : "s");
}

std::string amount(double value) {
    const double size = std::abs(value);
    return size >= 100 || size == 0 ? count(value) : decimal(value, size >= 1 ? 1 : 2);
}

std::string dollars(double value) {
    const double size = std::abs(value);
    return (value < 0 ? "-$" : "$") + (size >= 10 || size == 0 ? count(size) : decimal(size, 2));
}

std::string percent(double share) {
    return decimal(share * 100, share != 0 && std::abs(share) < 0.0995 ? 1 : 0) + "%";
}

std::string bytes(double value) {
    constexpr std::string_view units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    std::size_t unit = 0;
    for (; value >= 1000 && unit + 1 < std::size(units); ++unit) {
        value /= 1000;
    }
    return fmt::format("{} {}", decimal(value, unit > 0 && value < 10 ? 1 : 0), units[unit]);
}

std::string duration(double milliseconds) {
    const double seconds = milliseconds / 1000;
    if (seconds < 119.5) {
        return decimal(seconds, seconds < 10 ? 1 : 0) + " s";
    }
    return seconds < 7200 ? decimal(seconds / 60, 0) + " min" : decimal(seconds / 3600, 1) + " h";
}

std::string date(std::int64_t milliseconds_since_epoch) {
    const std::time_t seconds = milliseconds_since_epoch / 1000;
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    return fmt::format("{}-{:02}-{:02}", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
}

}  // namespace format
}  // namespace firn::advisor
