#include <algorithm>
#include <cmath>
#include <span>

#include "advisor/html/page.hpp"
#include "advisor/savings/savings.hpp"
#include "advisor/text/format.hpp"

namespace firn::advisor::savings {
namespace {

using namespace html;

constexpr std::size_t groups_shown = 12;
constexpr std::size_t shapes_shown = 25;
/// The rest are folded away in batches, which a browser lays out only when one is opened.
constexpr std::size_t shapes_in_a_batch = 250;
static_assert((most_shapes_on_a_page - shapes_shown) % shapes_in_a_batch == 0);
constexpr Interval ratio_axis{0, 1, 2};

std::string count(std::int64_t value) {
    return format::count(static_cast<double>(value));
}

std::string credits(double value) {
    constexpr double smallest_plain = 0.01;
    const double size = std::abs(value);
    return (value < 0 ? "−" : "") +
           (size > 0 && size < smallest_plain ? format::decimal(size, 4) : format::amount(size));
}

std::string money(double dollars) {
    constexpr double half_a_cent = 0.005;
    return (dollars <= -half_a_cent ? "−" : "") + format::dollars(std::abs(dollars));
}

std::int64_t shapes_with(const Savings& savings, std::string_view verdict) {
    return std::ranges::count(savings.shapes, verdict, &Shape::verdict);
}

Html headline(const Savings& savings) {
    const Figures& total = savings.total;
    const std::int64_t mismatches = shapes_with(savings, "mismatch");
    return tiles({
        {"Estimated saving, net of trials", money(total.net() * savings.credit_price),
         fill("{} credits saved, {} spent on trials", {credits(total.saved), credits(total.spent)}),
         total.net() > 0 ? Tone::good : Tone::neutral},
        {"Could also have been saved", money(total.forgone * savings.credit_price),
         fill("{} credits, on runs where a proven change was not applied", {credits(total.forgone)})},
        {"Changes proven",
         fill("{} of {}", {count(shapes_with(savings, "proven")), count(std::ssize(savings.shapes))}),
         fill("{} of {} statements were rewritten", {count(savings.rewritten), count(savings.statements)})},
        {"Mismatches caught", count(mismatches), "Rewrites stopped for changing a result in a trial",
         mismatches > 0 ? Tone::bad : Tone::neutral},
    });
}

Html caveat(const Savings& savings) {
    return note(
        fill("At {} a credit. These are estimates of warehouse time, not invoice figures: time saved lowers "
             "the bill when it lets a warehouse suspend sooner, run fewer clusters or shrink.",
             {format::dollars(savings.credit_price)}));
}

Html over_time(const Savings& savings) {
    std::vector<std::string> labels;
    std::vector<Series> series = {{"Saved"}, {"Spent on trials"}, {"Could also have been saved"}};
    for (const Group& day : savings.days) {
        labels.push_back(day.name);
        series[0].values.push_back(day.figures.saved * savings.credit_price);
        series[1].values.push_back(-day.figures.spent * savings.credit_price);
        series[2].values.push_back(day.figures.forgone * savings.credit_price);
    }
    return section("Dollars by day",
                   column_chart("Estimated dollars saved and spent each day", labels, series));
}

Html breakdown(const std::string& what, std::span<const Group> groups, double credit_price) {
    double most = 0;
    for (const Group& group : groups) {
        most = std::max(most, group.figures.net());
    }
    const auto table_of = [&](std::span<const Group> some) {
        std::vector<Row> rows;
        for (const auto& [name, figures] : some) {
            rows.push_back({name.empty() ? "(not named)" : name, count(figures.applied),
                            money(figures.forgone * credit_price), money(figures.saved * credit_price),
                            money(figures.spent * credit_price), credits(figures.net()),
                            money(figures.net() * credit_price),
                            share_bar(most > 0 ? figures.net() / most : 0)});
        }
        return table({{"Name"},
                      {"Runs changed", true},
                      {"Not taken", true},
                      {"Saved", true},
                      {"Trial cost", true},
                      {"Net credits", true},
                      {"Net", true},
                      {""}},
                     rows);
    };
    const std::size_t shown = std::min(groups.size(), groups_shown);
    Html content = table_of(groups.first(shown));
    if (const std::span<const Group> rest = groups.subspan(shown); !rest.empty()) {
        content += disclosure(count(std::ssize(rest)) + " more", table_of(rest));
    }
    return section("By " + what, content);
}

Html diff_block(std::string_view diff) {
    Html lines;
    while (!diff.empty()) {
        const std::string_view line = diff.substr(0, std::min(diff.find('\n'), diff.size() - 1) + 1);
        lines += line.starts_with('+') ? tag("ins", line) : line.starts_with('-') ? tag("del", line) : line;
        diff.remove_prefix(line.size());
    }
    return lines.empty() ? lines : tag("pre", lines);
}

Tone tone_of(const std::string& verdict) {
    if (verdict == "proven") {
        return Tone::good;
    }
    return verdict == "mismatch" ? Tone::bad : verdict == "slower" ? Tone::warning : Tone::neutral;
}

Html change_in(const Shape& shape, std::int64_t Cost::*figure, std::string (*show)(double)) {
    const auto before = static_cast<double>(shape.before.*figure);
    const auto after = static_cast<double>(shape.after.*figure);
    return before + after == 0 ? Html() : Html(show(before) + " → " + show(after));
}

Html details_of(const Shape& shape) {
    const Figures& figures = shape.figures;
    const Html all = facts({
        {"Key", tag("code", shape.key)},
        {"Shape", tag("code", shape.shape) + fill(" in {}.{}", {shape.database, shape.schema})},
        {"Remark", shape.explanation},
        {"Trials", count(shape.trials)},
        {"Time", change_in(shape, &Cost::execution_ms, time_taken)},
        {"Scanned", change_in(shape, &Cost::bytes_scanned, format::bytes)},
        {"Spilled", change_in(shape, &Cost::bytes_spilled, format::bytes)},
        {"Runs", fill("{}, of which {} changed", {count(figures.runs), count(figures.applied)})},
        {"Credits", fill("{} saved, {} spent on trials, {} not taken",
                         {credits(figures.saved), credits(figures.spent), credits(figures.forgone)})},
        {"Trial queries", shape.verdict == "mismatch" ? join(shape.trial_query_ids) : ""},
    });
    const std::string name = shape.source.empty() ? shape.shape : shape.source;
    return disclosure(name + " ", all + diff_block(shape.diff));
}

Html shape_table(std::span<const Shape> shapes, double credit_price) {
    std::vector<Row> rows;
    for (const Shape& shape : shapes) {
        Html verdict = badge(shape.verdict, tone_of(shape.verdict));
        if (shape.suspended_until != 0) {
            verdict += " " + badge("suspended", Tone::warning);
        }
        if (!shape.by_operator.empty()) {
            verdict += " " + badge(shape.by_operator, Tone::warning);
        }
        const Html ratio = shape.ratio
                               ? Html(ratio_text(shape.ratio) + " ") + interval_bar(*shape.ratio, ratio_axis)
                               : Html();
        rows.push_back(
            {details_of(shape) + tag("span", {{"class", "note"}}, shape.team + " · " + shape.change), verdict,
             ratio, money(shape.figures.net() * credit_price)});
    }
    return table({{"Statement, team and change"}, {"Verdict"}, {"Cost after ÷ before", true}, {"Net", true}},
                 rows);
}

Html shapes(const Savings& savings) {
    const auto all = std::span(savings.shapes).first(std::min(savings.shapes.size(), most_shapes_on_a_page));
    std::size_t done = std::min(all.size(), shapes_shown);
    Html content = note(
        "Each row is one change to one recurring statement. Open it for the evidence and the diff, in which "
        "literals are masked. "
        "A bar left of the middle line is a gain.");
    content += shape_table(all.first(done), savings.credit_price);
    while (done < all.size()) {
        const std::span<const Shape> batch =
            all.subspan(done, std::min(all.size() - done, shapes_in_a_batch));
        content += disclosure(
            fill("Changes {} to {}", {std::to_string(done + 1), std::to_string(done + batch.size())}),
            shape_table(batch, savings.credit_price));
        done += batch.size();
    }
    if (const auto left_out = std::ssize(savings.shapes) - std::ssize(all); left_out > 0) {
        content += note(fill("The JSON and CSV reports have {} more.", {count(left_out)}));
    }
    return section("Each change, and its verdict", content);
}

Html declines(const Savings& savings) {
    std::vector<Row> rows;
    for (const Decline& decline : savings.declines) {
        rows.push_back(
            {decline.by, decline.explanation + " " + tag("code", decline.code), count(decline.count)});
    }
    return section("What was declined, and why",
                   table({{"Declined by"}, {"Why"}, {"Count", true}}, rows) +
                       note(fill("Rules and the proxy count the latest {} statements. Trials count shapes.",
                                 {count(savings.statements_behind_declines)})));
}

Html method() {
    std::vector<std::string> points;
    points.emplace_back(
        "A trial runs a statement both ways on the team's own data, and compares results and times.");
    points.emplace_back(
        "A saving is the mean difference in execution time in those trials, at the trial warehouse's rate, "
        "for each run that firn changed. A change that was never measured is credited with nothing, and "
        "an answer from Snowflake's result cache with next to nothing.");
    points.emplace_back(
        "Trials are charged for their whole time, and for the minute that their warehouse then idles. "
        "firn's servers and its reading of the catalog are not counted.");
    points.emplace_back(
        "Snowflake bills the time that a warehouse is up, not its statements. Days are in UTC.");
    return section("How these figures are made", bullets(points));
}

}  // namespace

std::string time_taken(double milliseconds) {
    return milliseconds < 1000 ? format::count(milliseconds) + " ms" : format::duration(milliseconds);
}

std::string ratio_text(const std::optional<Interval>& ratio) {
    if (!ratio) {
        return {};
    }
    return fill("{} ({} to {})", {format::decimal(ratio->estimate, 2), format::decimal(ratio->low, 2),
                                  format::decimal(ratio->high, 2)});
}

std::string to_html(const Savings& savings) {
    Html body = headline(savings) + caveat(savings);
    std::string period = "As of " + format::date(savings.made_at);
    if (savings.days.empty()) {
        body += section(
            "Nothing is measured yet",
            note("Savings appear once a policy is in mode shadow or auto, and firn has a service login."));
    } else {
        period =
            savings.days.front().name + (savings.days.size() > 1 ? " to " + savings.days.back().name : "");
        body += over_time(savings);
        body += breakdown("team", savings.teams, savings.credit_price);
        body += breakdown("dashboard or model", savings.sources, savings.credit_price);
        body += breakdown("rule", savings.rules, savings.credit_price);
    }
    body += savings.shapes.empty() ? Html() : shapes(savings);
    body += savings.declines.empty() ? Html() : declines(savings);
    return page("Snowflake savings", period + " · " + savings.subtitle, body + method());
}

}  // namespace firn::advisor::savings
