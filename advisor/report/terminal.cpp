#include "advisor/report/render.hpp"
#include "advisor/text/columns.hpp"
#include "advisor/workload/cost.hpp"

namespace firn::advisor {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string share_of_spend(const Analysis& analysis, double credits) {
    return format::percent(analysis.credits > 0 ? credits / analysis.credits : 0);
}

std::string priced(const Analysis& analysis, double credits) {
    return fill("{} credits ({})",
                {format::amount(credits), format::dollars(credits * analysis.credit_price)});
}

std::string headline(const Analysis& analysis) {
    return fill("{}. Estimates for a month, at {} a credit:\n",
                {analysis.coverage(), format::dollars(analysis.credit_price)}) +
           in_columns(
               "ll", {{"Spend", fill("{}, {} of it idle", {priced(analysis, analysis.credits),
                                                           share_of_spend(analysis, analysis.idle_credits)})},
                      {"Savings found", fill("{}, {} of spend", {priced(analysis, analysis.saving),
                                                                 share_of_spend(analysis, analysis.saving)})},
                      {"Rewritable", fill("{} of spend is on statements that firn's rules would change",
                                          {share_of_spend(analysis, analysis.rewritable_credits)})}});
}

/// What follows a shape, which alone tells a reader nothing.
std::string tables_of(const Job& job) {
    if (job.target != nullptr) {
        return "  writes " + job.target->name;
    }
    return job.inputs.empty() ? "" : "  reads " + job.inputs.front().table->name;
}

std::string subject_line(const RankedFinding& finding) {
    const bool is_shape = finding.job != nullptr && finding.subject == finding.job->shape;
    return finding.subject + (is_shape ? tables_of(*finding.job) : "");
}

std::string ranking(const Analysis& analysis) {
    if (analysis.findings.empty()) {
        return "\nNo findings.\n";
    }
    Rows rows{{"#", "Credits", "Dollars", "Effort", "Kind", "Subject"}};
    for (const RankedFinding& finding : analysis.findings) {
        rows.push_back({std::to_string(rows.size()), finding.saving ? format::amount(*finding.saving) : "-",
                        finding.saving ? format::dollars(*finding.saving * analysis.credit_price) : "-",
                        std::string(to_string(finding.effort)), std::string(finding.kind),
                        subject_line(finding)});
    }
    return "\nSavings a month, ranked by return on effort\n" + in_columns("rrrlll", rows);
}

std::string details(const Analysis& analysis, bool in_full) {
    constexpr std::size_t shown_in_brief = 3;
    std::string text;
    for (std::size_t i = 0; i < analysis.findings.size() && (in_full || i < shown_in_brief); ++i) {
        const RankedFinding& finding = analysis.findings[i];
        text += fill("\n{}. {}: {}\n", {std::to_string(i + 1), finding.subject, finding.summary});
        text += wrapped(join(finding.evidence, "\n") + "\nAdvice: " + finding.advice, "   ");
        if (in_full) {
            text += wrapped(
                fill("Trade-off: {}\nSaving: {}. {}",
                     {finding.trade_off, finding.saving ? priced(analysis, *finding.saving) : "not estimated",
                      (finding.saving ? "Assumed: " : "") + finding.assumption}),
                "   ");
            if (finding.job != nullptr && !finding.job->slowest_query_id.empty()) {
                text += fill("   Slowest run: {}\n", {finding.job->slowest_query_id});
            }
            text += "\n" + finding.sql + "\n";
        }
    }
    if (!in_full && !analysis.findings.empty()) {
        text +=
            "\nFor every finding with its trade-off and SQL, add --details, or --html FILE for the report.\n";
    }
    return text;
}

std::string hot_spots(const Analysis& analysis, std::string_view title, const std::vector<HotSpot>& spots) {
    constexpr std::size_t most_shown = 5;
    Rows rows{{"Credits", "Share", "Runs", "Name"}};
    for (std::size_t i = 0; i < spots.size() && i < most_shown; ++i) {
        const HotSpot& spot = spots[i];
        std::string name = spot.name.empty() ? "(unknown)" : spot.name;
        if (&spots == &analysis.shapes) {
            name += tables_of(*spot.job);
        }
        rows.push_back({format::amount(spot.credits), share_of_spend(analysis, spot.credits),
                        format::count(spot.runs), name});
    }
    return spots.empty() ? "" : fill("\n{}\n{}", {title, in_columns("rrrl", rows)});
}

std::string warehouses(const Analysis& analysis) {
    Rows rows{{"Credits", "Idle", "Name", "Auto-suspend"}};
    for (const Warehouse* warehouse : analysis.warehouses) {
        const Bill& bill = warehouse->bill;
        rows.push_back({format::amount(analysis.workload->per_month(bill.credits)),
                        format::percent(bill.idle_credits / bill.credits), warehouse->name,
                        describe_auto_suspend(*warehouse)});
    }
    return "\nSpend by warehouse\n" + in_columns("rrll", rows);
}

}  // namespace

std::string terminal_summary(const Analysis& analysis, bool in_full) {
    return printable(headline(analysis) + ranking(analysis) + details(analysis, in_full) +
                     warehouses(analysis) + hot_spots(analysis, "Spend by team", analysis.teams) +
                     hot_spots(analysis, "Spend by dashboard or model", analysis.origins) +
                     hot_spots(analysis, "Spend by shape", analysis.shapes) +
                     hot_spots(analysis, "Spend that each rule would touch", analysis.rules) +
                     "\nWhat this history cannot show\n" + wrapped(join(analysis.limits, "\n"), "  "));
}

}  // namespace firn::advisor
