// What each statement adds to /metrics. Every label is a team, a rule or a code from a fixed set.
#pragma once

#include "proxy/base/metrics.hpp"
#include "proxy/base/units.hpp"
#include "proxy/ledger/records.hpp"

namespace firn::proxy::gateway {

/// Once for each statement, when it has its answer.
void count_statement(Metrics& metrics, const ledger::Decision& decision);

void count_added_latency(Metrics& metrics, Clock::duration time);

}  // namespace firn::proxy::gateway
