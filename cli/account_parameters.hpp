// The values of --account-parameter.
#pragma once

#include "proxy/snowflake/session.hpp"

namespace firn::cli {

/// Throws std::invalid_argument for a parameter that firn does not watch.
proxy::snowflake::Parameters account_parameters_in(const std::vector<std::string>& values);

}  // namespace firn::cli
