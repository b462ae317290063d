// From the ledger to the savings report.
#pragma once

#include "advisor/savings/savings.hpp"
#include "proxy/ledger/store.hpp"

namespace firn::proxy::shadow {

advisor::savings::Savings gather_savings(ledger::Store& store, double credit_price);
/// Without its figures and source, which come from its usage.
advisor::savings::Shape shape_of(const ledger::Verdict& verdict);

json::Object shape_fields(const advisor::savings::Shape& shape);
std::string to_json(const advisor::savings::Savings& savings);

struct ReportFormat {
    std::string_view name;
    std::string_view content_type;
    std::string (*render)(const advisor::savings::Savings&);
};

/// Null unless `name` is html, json or csv.
const ReportFormat* report_format(std::string_view name);

}  // namespace firn::proxy::shadow
