// The savings report as HTML, JSON or CSV.
#pragma once

#include "advisor/savings/savings.hpp"
#include "proxy/ledger/store.hpp"

namespace firn::proxy::shadow {

struct ReportFormat {
    enum class Kind { html, json, csv };

    Kind kind;
    std::string_view name;
    std::string_view content_type;
};

/// Null unless `name` is html, json or csv.
const ReportFormat* report_format(std::string_view name);

/// The diffs of a full ledger take hundreds of megabytes, and the serving proxy makes reports. So only those
/// that the next piece shows are read.
class ReportText {
public:
    /// `savings` is what gather_savings found in `store`, which must outlive this.
    ReportText(advisor::savings::Savings savings, ledger::Store& store, const ReportFormat& format)
        : savings_(std::move(savings)), store_(store), kind_(format.kind) {}

    bool has_more() const { return has_more_; }
    /// Never empty. Throws if the ledger cannot be read.
    std::string next_piece();

private:
    std::string next_json();
    std::string whole_page();

    advisor::savings::Savings savings_;
    ledger::Store& store_;
    const ReportFormat::Kind kind_;
    std::size_t shapes_written_ = 0;
    bool has_more_ = true;
};

}  // namespace firn::proxy::shadow
