#include "cli/account_parameters.hpp"

#include <iostream>
#include <regex>

#include "proxy/base/text.hpp"

namespace firn::cli {
namespace {

using namespace proxy;

/// Splits before each known name, and not at every comma, since a SEARCH_PATH has its own.
std::vector<std::string> assignments_in(const std::vector<std::string>& lists) {
    const std::string any_name = join(snowflake::Parameters::names(), "|");
    const std::regex separator(R"([,;\s]{1,9}(?=()" + any_name + ") ?=)", std::regex::icase);
    std::vector<std::string> assignments;
    for (const std::string& list : lists) {
        assignments.insert(assignments.end(),
                           std::sregex_token_iterator(list.begin(), list.end(), separator, -1), {});
    }
    return assignments;
}

}  // namespace

snowflake::Parameters account_parameters_in(const std::vector<std::string>& values) {
    snowflake::Parameters parameters;
    for (const std::string& text : assignments_in(values)) {
        const std::size_t equals = text.find('=');
        const std::string name(trim(text.substr(0, equals)));
        if (equals == std::string::npos || !parameters.set(name, text.substr(equals + 1))) {
            throw std::invalid_argument("--account-parameter: expected NAME=VALUE, where NAME is one of " +
                                        join(snowflake::Parameters::names()));
        }
        if (text.rfind('=') != equals) {
            std::cerr << "firn: warning: --account-parameter: the value of " << name
                      << " holds a '='. If another parameter follows, firn does not know its name.\n";
        }
    }
    return parameters;
}

}  // namespace firn::cli
