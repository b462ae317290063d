#pragma once

#include "advisor/workload/builder.hpp"

namespace firn::cli {

/// Adds each finished statement in the ledger that --state names. The ledger keeps no text and no figures but
/// times, so it yields hot spots and no findings.
void add_ledger(const std::string& state, advisor::WorkloadBuilder& builder);

}  // namespace firn::cli
