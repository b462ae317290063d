// From a flag's text to what it means.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "proxy/base/text.hpp"
#include "proxy/snowflake/identifier.hpp"

namespace firn::cli {

/// Names the flag in what `parse` throws.
template <typename Parse>
auto parsed(const std::string& flag, const std::string& text, Parse parse) {
    try {
        return parse(text);
    } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(flag + ": " + error.what());
    }
}

template <typename Value>
std::vector<Value> parsed_list(const std::string& flag, const std::vector<std::string>& texts) {
    std::vector<Value> values;
    for (const std::string& text : texts) {
        if (proxy::split(text, ',').empty()) {
            throw std::invalid_argument(flag + " is empty");
        }
        for (const std::string_view part : proxy::split(text, ',')) {
            values.push_back(parsed(flag, std::string(part), Value::parse));
        }
    }
    return values;
}

inline void check_credit_price(double dollars) {
    constexpr double dearest_credit = 1e6;
    if (!(dollars > 0 && dollars <= dearest_credit)) {
        throw std::invalid_argument("--credit-price must be above 0 and at most 1000000");
    }
}

/// A name as SQL would read it: upper case, unless it is in double quotes.
inline std::string stored_name(const std::string& name) {
    return proxy::snowflake::stored_name(name).value_or(proxy::to_upper(name));
}

}  // namespace firn::cli
