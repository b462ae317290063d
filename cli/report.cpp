// firn report: what firn has saved, from its ledger.
#include "proxy/shadow/report.hpp"

#include <iostream>

#include "advisor/text/format.hpp"
#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/flag_values.hpp"
#include "proxy/ledger/location.hpp"
#include "proxy/shadow/report_text.hpp"

namespace firn::cli {
namespace {

using namespace proxy;

struct Flags {
    std::string state;
    std::string out;
    std::string format;
    std::string subtitle;
    double credit_price = 3;
};

const shadow::ReportFormat& format_for(const Flags& flags) {
    const std::string ending = advisor::to_lower(flags.out.substr(flags.out.rfind('.') + 1));
    const shadow::ReportFormat* format =
        shadow::report_format(flags.format.empty() ? ending : advisor::to_lower(flags.format));
    if (format == nullptr && !flags.format.empty()) {
        throw std::invalid_argument("--format must be html, json or csv");
    }
    return format != nullptr ? *format : *shadow::report_format("html");
}

int run(const Flags& flags) {
    check_credit_price(flags.credit_price);
    const shadow::ReportFormat& format = format_for(flags);
    spare_the_ledger("--out", flags.out, flags.state);
    const auto store = ledger::Location(flags.state).open(ledger::Access::read_only);
    advisor::savings::Savings savings = shadow::gather_savings(*store, flags.credit_price);
    if (!flags.subtitle.empty()) {
        savings.subtitle = flags.subtitle;
    }
    shadow::ReportText report(std::move(savings), *store, format);
    if (flags.out == "-") {
        while (report.has_more()) {
            std::cout << report.next_piece();
        }
        return 0;
    }
    std::string text;  // Whole, so that a ledger that fails halfway leaves an earlier file as it was.
    while (report.has_more()) {
        text += report.next_piece();
    }
    write_file(flags.out, text);
    return 0;
}

}  // namespace

Command report_command() {
    const auto flags = std::make_shared<Flags>();
    return {
        "report",
        "Write the savings report",
        {
            {"--state DIR|URL", ledger::state_help, &flags->state, true},
            {"--out FILE", "File to write, or - for standard output", &flags->out, true},
            {"--format FORMAT", "html, json or csv; by default the file's ending, or else html",
             &flags->format},
            {"--subtitle TEXT", "Text for under the page's title", &flags->subtitle},
            {"--credit-price DOLLARS", "Dollars for one credit", &flags->credit_price},
        },
        [flags] { return run(*flags); },
        "Savings are estimates from shadow trials, net of what the trials cost. The proxy may be running.\n\n"
        "Example:\n"
        "  firn report --state /var/lib/firn --out savings.html",
    };
}

}  // namespace firn::cli
