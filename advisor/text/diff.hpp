#pragma once

#include <string>
#include <string_view>

namespace firn::advisor {

/// A diff that `patch -p0` accepts. Empty if the texts are equal.
std::string unified_diff(const std::string& name, std::string_view before, std::string_view after);

}  // namespace firn::advisor
