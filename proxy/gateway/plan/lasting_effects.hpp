// What a statement will have done to the catalog and its session, for shadow mode to follow.
#pragma once

#include "proxy/gateway/submission.hpp"

namespace firn::proxy::gateway {

/// Null if nothing. `analysis` is null if the rewriter gave none: DDL outdates the catalog all the same.
std::shared_ptr<const shadow::Effects> lasting_effects(const Submission& submission,
                                                       const std::shared_ptr<const Analysis>& analysis);

/// For a statement that has no analysis. Null if it has no such effects.
std::shared_ptr<const shadow::Watch> watch_unanalyzed(const Submission& submission,
                                                      std::shared_ptr<const policy::Policy> policy);

}  // namespace firn::proxy::gateway
