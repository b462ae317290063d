#include "advisor/input/values.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ctime>

#include "advisor/text/format.hpp"

namespace firn::advisor {
namespace {

constexpr std::int64_t year_2000 = 946'684'800'000;
constexpr std::int64_t year_2100 = 4'102'444'800'000;

std::optional<double> plain_number(std::string_view text) {
    constexpr double largest = 1e19;
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end() || !(value >= 0 && value <= largest)) {
        return std::nullopt;
    }
    return value;
}

/// Removes each `mark` that stands before a group of exactly three digits.
void ungroup(std::string& text, std::string_view mark) {
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
        const std::size_t group = at + mark.size();
        if (std::min(text.find_first_not_of("0123456789", group), text.size()) == group + 3) {
            text.erase(at, mark.size());
        }
    }
}

/// Seconds, or a finer unit: only one of them gives a date in this century.
std::optional<std::int64_t> from_epoch(double count) {
    for (const double to_milliseconds : {1e3, 1.0, 1e-3, 1e-6}) {
        if (const double time = count * to_milliseconds; time >= year_2000 && time < year_2100) {
            return std::llround(time);
        }
    }
    return std::nullopt;
}

std::optional<std::int64_t> in_format(const char* text, const char* format) {
    std::tm parts{};
    const char* rest = strptime(text, format, &parts);
    if (rest == nullptr) {
        return std::nullopt;
    }
    std::int64_t time = -parts.tm_gmtoff * 1000;
    const int day_of_month = parts.tm_mday;
    const bool is_leap_second = parts.tm_sec >= 60;
    time += timegm(&parts) * 1000;
    if (parts.tm_mday != day_of_month && !is_leap_second) {
        return std::nullopt;  // Such as 31 February.
    }
    if (*rest == '.' || *rest == ',') {
        for (int unit = 100; std::isdigit(static_cast<unsigned char>(*++rest)) != 0; unit /= 10) {
            time += static_cast<std::int64_t>(*rest - '0') * unit;
        }
    }
    const std::string_view zone = trim(rest);
    if (!zone.empty() && zone != "UTC" && zone != "GMT") {
        std::tm offset{};
        rest = strptime(rest, "%z", &offset);
        if (rest == nullptr || *rest != '\0') {
            return std::nullopt;
        }
        time -= offset.tm_gmtoff * 1000;
    }
    return time >= year_2000 && time < year_2100 ? std::optional(time) : std::nullopt;
}

/// strptime cannot pass a fraction of a second, so "1:15:02.5 PM" becomes "1:15:02 PM.5".
std::string with_fraction_after_half_day(std::string_view text) {
    std::string moved(text);
    const std::size_t half_day = std::min(text.find(" AM"), text.find(" PM"));
    if (half_day != std::string_view::npos) {
        const std::size_t point = text.find_last_not_of("0123456789", half_day - 1);
        if (point < half_day && text[point] == '.' &&
            text.substr(0, point).find(':') != std::string_view::npos) {
            const auto start = moved.begin() + static_cast<std::ptrdiff_t>(point);
            const auto middle = moved.begin() + static_cast<std::ptrdiff_t>(half_day);
            std::rotate(start, middle, middle + 3);
        }
    }
    return moved;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, bool has_decimal_comma) {
    const bool may_group_by_dots = has_decimal_comma || std::ranges::count(text, '.') > 1;
    if (const auto value = plain_number(text); value && (!may_group_by_dots || text.find('.') > 3)) {
        return value;
    }
    std::string digits(text);
    for (const std::string_view mark : {",", " ", "'", "\u00A0", "\u202F"}) {
        ungroup(digits, mark);
    }
    if (may_group_by_dots) {
        ungroup(digits, ".");
    }
    std::ranges::replace(digits, ',', '.');
    return plain_number(digits);
}

std::optional<std::int64_t> parse_time(std::string_view text, const std::string& format) {
    constexpr const char* usual_formats[] = {
        "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S",    "%Y/%m/%d %H:%M:%S", "%a, %d %b %Y %H:%M:%S",
        "%d.%m.%Y %H:%M:%S", "%Y-%m-%d %I:%M:%S %p", "%d-%b-%Y %H:%M:%S", "%d %b %Y %H:%M:%S",
    };
    const std::string terminated = with_fraction_after_half_day(text);
    if (!format.empty()) {
        return in_format(terminated.c_str(), format.c_str());
    }
    if (const auto count = plain_number(text)) {
        return from_epoch(*count);
    }
    for (const char* usual : usual_formats) {
        if (const auto time = in_format(terminated.c_str(), usual)) {
            return time;
        }
    }
    return std::nullopt;
}

}  // namespace firn::advisor
