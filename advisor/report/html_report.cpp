#include <algorithm>

#include "advisor/html/charts.hpp"
#include "advisor/html/page.hpp"
#include "advisor/report/render.hpp"
#include "advisor/workload/cost.hpp"

namespace firn::advisor {
namespace {

using html::Html;
using html::tag;

class Report {
public:
    explicit Report(const Analysis& analysis) : analysis_(analysis) {}

    std::string text() const {
        const Html body = headline() + ranking() + spend_by_day() + warehouses() +
                          hot_spots("Spend by team", "Team or role", analysis_.teams) +
                          hot_spots("Spend by dashboard or model", "Dashboard or model", analysis_.origins) +
                          hot_spots("Spend by statement", "Shape", analysis_.shapes) +
                          hot_spots("Spend that firn's rules would touch", "Rule", analysis_.rules) +
                          findings() +
                          html::section("What this history cannot show", html::bullets(analysis_.limits));
        return html::page("Snowflake spend and savings",
                          fill("{}. Figures are firn's estimates for a month of 30 days, at {} a credit.",
                               {analysis_.coverage(), format::dollars(analysis_.credit_price)}),
                          body);
    }

private:
    std::string dollars(double credits) const { return format::dollars(credits * analysis_.credit_price); }
    double share(double credits) const { return analysis_.credits > 0 ? credits / analysis_.credits : 0; }

    html::Tile tile(std::string label, double credits, html::Tone tone = html::Tone::neutral) const {
        return {std::move(label), dollars(credits),
                fill("{} credits, {} of spend", {format::amount(credits), format::percent(share(credits))}),
                tone};
    }

    Html headline() const {
        return html::tiles({
            {"Warehouse spend a month", dollars(analysis_.credits),
             format::amount(analysis_.credits) + " credits"},
            tile("Savings found", analysis_.saving, html::Tone::good),
            tile("Spent while idle", analysis_.idle_credits),
            tile("Spent on rewritable SQL", analysis_.rewritable_credits),
        });
    }

    static Html effort_badge(Effort effort) {
        const auto tone = effort == Effort::low    ? html::Tone::good
                          : effort == Effort::high ? html::Tone::warning
                                                   : html::Tone::neutral;
        return html::badge(to_string(effort), tone);
    }

    Html ranking() const {
        double largest = 0;
        for (const RankedFinding& finding : analysis_.findings) {
            largest = std::max(largest, finding.saving.value_or(0));
        }
        std::vector<html::Row> rows;
        for (const RankedFinding& finding : analysis_.findings) {
            const std::string number = std::to_string(rows.size() + 1);
            rows.push_back(
                {number, tag("a", {{"href", "#finding-" + number}}, finding.summary),
                 tag("code", finding.subject), effort_badge(finding.effort),
                 finding.saving ? dollars(*finding.saving) : "–",
                 finding.saving && largest > 0 ? html::share_bar(*finding.saving / largest) : Html()});
        }
        if (rows.empty()) {
            return html::section("Savings", tag("p", "No findings."));
        }
        return html::section(
            "Savings, ranked by return on effort",
            html::table({{"#", true}, {"Finding"}, {"Where"}, {"Effort"}, {"A month", true}, {""}}, rows) +
                html::note(
                    "Where findings overlap, a saving is counted once. A dash means that the gain is not in "
                    "credits, or cannot be estimated from this history."));
    }

    Html spend_by_day() const {
        std::vector<std::string> dates;
        std::vector<html::Series> series{{"Running statements"}, {"Idle"}};
        for (const DailyCredits& one : analysis_.days) {
            dates.push_back(one.date);
            series[0].values.push_back(one.busy);
            series[1].values.push_back(one.idle);
        }
        return html::section("Credits by day", html::column_chart("Credits by day, in UTC", dates, series));
    }

    Html warehouses() const {
        const Workload& workload = *analysis_.workload;
        std::vector<html::Row> rows;
        for (const Warehouse* warehouse : analysis_.warehouses) {
            const Bill& bill = warehouse->bill;
            const double credits = workload.per_month(bill.credits);
            rows.push_back({warehouse->name, describe_auto_suspend(*warehouse),
                            format::amount(static_cast<double>(bill.awake) / hour / workload.days),
                            format::percent(bill.idle_credits / bill.credits), dollars(credits),
                            html::share_bar(share(credits))});
        }
        return html::section("Spend by warehouse", html::table({{"Warehouse"},
                                                                {"Auto-suspend"},
                                                                {"Hours a day", true},
                                                                {"Idle", true},
                                                                {"A month", true},
                                                                {""}},
                                                               rows));
    }

    static Html statement(const Job& job) {
        std::string about = job.target != nullptr ? " writes " + job.target->name : "";
        about = about.empty() && !job.inputs.empty() ? " reads " + job.inputs.front().table->name : about;
        const Html title = tag("code", job.shape) + about;
        return job.facts.masked_sql.empty() ? title
                                            : html::disclosure(title, html::code_block(job.facts.masked_sql));
    }

    Html hot_spots(std::string_view title, const std::string& heading,
                   const std::vector<HotSpot>& spots) const {
        constexpr std::size_t most_shown = 12;
        std::vector<html::Row> rows;
        double rest = 0;
        for (const HotSpot& spot : spots) {
            if (rows.size() == most_shown) {
                rest += spot.credits;
                continue;
            }
            const Html name = &spots == &analysis_.shapes ? statement(*spot.job)
                                                          : Html(spot.name.empty() ? "(unknown)" : spot.name);
            rows.push_back({name, format::count(spot.runs),
                            format::percent(spot.rewritable_credits / spot.credits), dollars(spot.credits),
                            html::share_bar(share(spot.credits))});
        }
        if (rows.empty()) {
            return {};
        }
        Html content =
            html::table({{heading}, {"Runs", true}, {"Rewritable", true}, {"A month", true}, {""}}, rows);
        if (spots.size() > most_shown) {
            content += html::note(
                fill("{} more come to {}.", {format::count(spots.size() - most_shown), dollars(rest)}));
        }
        if (&spots == &analysis_.rules) {
            content += html::note(
                "This is what those statements cost, not what a rewrite would save. Shadow mode "
                "measures that on your own data.");
        }
        return html::section(title, content);
    }

    std::string saving(const RankedFinding& finding) const {
        if (!finding.saving) {
            return "Not estimated. " + finding.assumption;
        }
        const bool overlaps = *finding.saving_alone > *finding.saving * 1.01;
        return fill(
            "{} a month ({} credits){}. Assumed: {}",
            {dollars(*finding.saving), format::amount(*finding.saving),
             overlaps ? fill(", or {} if nothing else is changed", {dollars(*finding.saving_alone)}) : "",
             finding.assumption});
    }

    Html findings() const {
        constexpr std::size_t most_open = 30;
        Html list;
        for (std::size_t i = 0; i < analysis_.findings.size(); ++i) {
            const RankedFinding& finding = analysis_.findings[i];
            const std::string number = std::to_string(i + 1);
            const Job* job = finding.job;
            const Html title = tag("strong", {{"id", "finding-" + number}}, number + ". " + finding.summary) +
                               " " + tag("code", finding.subject) + " " + html::badge(finding.kind);
            list += html::disclosure(title,
                                     html::facts({
                                         {"Evidence", html::bullets(finding.evidence)},
                                         {"Advice", finding.advice},
                                         {"Saving", saving(finding)},
                                         {"Trade-off", finding.trade_off},
                                         {"SQL", html::code_block(finding.sql)},
                                         {"Statement", job != nullptr ? statement(*job) : Html()},
                                         {"Slowest run", job != nullptr ? job->slowest_query_id : ""},
                                     }),
                                     i < most_open);
        }
        return list.empty() ? list : html::section("The findings in detail", list);
    }

    const Analysis& analysis_;
};

}  // namespace

std::string html_report(const Analysis& analysis) {
    return Report(analysis).text();
}

}  // namespace firn::advisor
