// An analysis, in the forms that people take away.
#pragma once

#include <map>

#include "advisor/report/analysis.hpp"

namespace firn::advisor {

/// With `in_full`, each finding also has its trade-off, assumption and SQL.
std::string terminal_summary(const Analysis& analysis, bool in_full);

std::string html_report(const Analysis& analysis);

/// File names and their text: a default, and a policy for each role whose statements a rule would change.
/// All only observe.
std::map<std::string, std::string> starter_policies(const Analysis& analysis);

}  // namespace firn::advisor
