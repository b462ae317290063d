// Recorded statements, as far as policies care: from firn's statement log or an export of QUERY_HISTORY.
#pragma once

#include <functional>

#include "proxy/policy/policy.hpp"

namespace firn::cli {

struct RecordedStatement {
    std::string query_id;
    proxy::policy::Caller caller;
    proxy::policy::Subject subject;
    /// The rules that would change it. Unset if that was not recorded.
    std::optional<std::vector<std::string>> rules;
    bool opts_out = false;
};

/// Returns how many lines or rows could not be read. Throws if the file is neither kind.
std::size_t read_workload(const std::string& path,
                          const std::function<void(const RecordedStatement&)>& visit);

}  // namespace firn::cli
