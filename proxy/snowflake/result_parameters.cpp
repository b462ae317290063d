#include "proxy/snowflake/result_parameters.hpp"

#include <array>

#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

constexpr auto names = std::to_array<std::string_view>({
    "BINARY_INPUT_FORMAT",
    "BINARY_OUTPUT_FORMAT",
    "DATE_INPUT_FORMAT",
    "DATE_OUTPUT_FORMAT",
    "DEFAULT_NULL_ORDERING",
    "QUOTED_IDENTIFIERS_IGNORE_CASE",
    "SEARCH_PATH",
    "STRICT_JSON_OUTPUT",
    "TIMESTAMP_DAY_IS_ALWAYS_24H",
    "TIMESTAMP_INPUT_FORMAT",
    "TIMESTAMP_LTZ_OUTPUT_FORMAT",
    "TIMESTAMP_NTZ_OUTPUT_FORMAT",
    "TIMESTAMP_OUTPUT_FORMAT",
    "TIMESTAMP_TYPE_MAPPING",
    "TIMESTAMP_TZ_OUTPUT_FORMAT",
    "TIMEZONE",
    "TIME_INPUT_FORMAT",
    "TIME_OUTPUT_FORMAT",
    "TWO_DIGIT_CENTURY_START",
    "WEEK_OF_YEAR_POLICY",
    "WEEK_START",
});
static_assert(std::ranges::is_sorted(names));

}  // namespace

bool bears_on_results(std::string_view name) {
    return std::ranges::binary_search(names, name);
}

void ResultParameters::set(std::string_view name, std::string_view value) {
    // Each reply repeats dozens of parameters, and most lengths alone rule a name out.
    const auto* const listed = std::ranges::find_if(
        names, [&](std::string_view other) { return equals_ignoring_case(name, other); });
    if (listed == names.end() || value.size() > longest_parameter) {
        return;
    }
    const auto index = static_cast<std::size_t>(listed - names.begin());
    if (!values_ || (*values_)[index] != value) {
        auto changed = std::make_shared<Values>(values_ ? *values_ : Values(names.size()));
        (*changed)[index] = value;
        values_ = std::move(changed);
    }
}

std::map<std::string, std::string> ResultParameters::values() const {
    std::map<std::string, std::string> known;
    for (std::size_t i = 0; values_ && i < names.size(); ++i) {
        if (const std::optional<std::string>& value = (*values_)[i]) {
            known.emplace(names[i], *value);
        }
    }
    return known;
}

}  // namespace firn::proxy::snowflake
