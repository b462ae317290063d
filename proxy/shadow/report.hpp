// From the ledger to the savings report.
#pragma once

#include <span>

#include "advisor/savings/savings.hpp"
#include "proxy/ledger/store.hpp"

namespace firn::proxy::shadow {

/// Without the shapes' diffs, which add_diffs reads.
advisor::savings::Savings gather_savings(ledger::Store& store, double credit_price);
/// Without its figures and source, which come from its usage.
advisor::savings::Shape shape_of(const ledger::Verdict& verdict);
void add_diffs(std::span<advisor::savings::Shape> shapes, ledger::Store& store);

json::Object shape_fields(const advisor::savings::Shape& shape);

// The JSON report's parts. Commas separate the shapes.

std::string json_before_shapes(const advisor::savings::Savings& savings);
std::string json_of(const advisor::savings::Shape& shape);
std::string json_after_shapes(const advisor::savings::Savings& savings);

}  // namespace firn::proxy::shadow
