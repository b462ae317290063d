#include "proxy/shadow/report.hpp"

#include <set>

#include "advisor/text/format.hpp"
#include "proxy/base/text.hpp"
#include "proxy/shadow/judge.hpp"
#include "proxy/shadow/statistics.hpp"

namespace firn::proxy::shadow {
namespace {

using namespace advisor::savings;

constexpr std::int64_t decisions_read = 20'000;
constexpr std::int64_t day_ms = Duration(std::chrono::days(1)).count();

void add(Figures& figures, const ledger::Usage& usage) {
    figures.runs += usage.runs;
    figures.applied += usage.applied;
    figures.saved += static_cast<double>(usage.saved) / ledger::microcredits_per_credit;
    figures.forgone += static_cast<double>(usage.forgone) / ledger::microcredits_per_credit;
    figures.spent += static_cast<double>(usage.spent) / ledger::microcredits_per_credit;
}

/// By net saving. Where there is none yet, as in mode shadow, by what there could be.
std::pair<double, double> worth(const Figures& figures) {
    return {std::max(figures.net(), 0.0), figures.net() + figures.forgone};
}

std::vector<Group> ranked(const std::map<std::string, Figures>& by_name) {
    std::vector<Group> groups;
    groups.reserve(by_name.size());
    for (const auto& [name, figures] : by_name) {
        groups.push_back({name, figures});
    }
    std::ranges::stable_sort(groups, std::greater(), [](const Group& group) { return worth(group.figures); });
    return groups;
}

void add_usages(Savings& savings, std::map<std::string, Shape>& shapes, const ledger::Usages& usages) {
    std::map<std::string, Figures> teams;
    std::map<std::string, Figures> sources;
    std::map<std::string, Figures> rules;
    std::map<std::pair<std::string, std::string>, std::int64_t> runs_by_source;
    for (const auto& [key, usage] : usages) {
        const std::int64_t first_day = usages.begin()->first.day;
        while (first_day + std::ssize(savings.days) <= key.day) {
            savings.days.push_back({advisor::format::date((first_day + std::ssize(savings.days)) * day_ms)});
        }
        const auto shape = shapes.find(key.subject);
        // Rules that rewrite a shape together are measured together, so they are listed together.
        const std::string change = shape == shapes.end() ? "" : shape->second.change;
        for (Figures* figures : {&savings.total, &savings.days.back().figures, &teams[key.team],
                                 &sources[key.source], &rules[change]}) {
            add(*figures, usage);
        }
        if (shape != shapes.end()) {
            add(shape->second.figures, usage);
            const std::int64_t runs = runs_by_source[{key.subject, key.source}] += usage.runs;
            if (runs > runs_by_source[{key.subject, shape->second.source}]) {
                shape->second.source = key.source;
            }
        }
    }
    savings.teams = ranked(teams);
    savings.sources = ranked(sources);
    savings.rules = ranked(rules);
}

void add_declines(Savings& savings, ledger::Store& store) {
    std::map<std::pair<std::string, std::string>, Decline> declines;
    const auto count = [&](const std::string& by, const std::string& code, const std::string& explanation) {
        ++declines.try_emplace({by, code}, Decline{by, code, explanation}).first->second.count;
    };
    store.latest_decisions(decisions_read, [&](const ledger::Decision& decision) {
        ++savings.statements_behind_declines;
        if (decision.action != ledger::Action::rewritten && !decision.rules.empty()) {
            count("proxy", decision.reason, decision.explanation);
        }
        std::set<std::pair<std::string, std::string>> counted;
        for (const Note& note : decision.notes ? *decision.notes : std::vector<Note>()) {
            if (!note.applied && !note.rule.empty() && counted.emplace(note.rule, note.code).second) {
                count(note.rule, note.code, note.message);
            }
        }
    });
    for (const Shape& shape : savings.shapes) {
        if (!shape.reason.empty() && (shape.verdict != "proven" || shape.suspended_until != 0)) {
            count("trials", shape.reason, shape.explanation);
        }
    }
    for (auto& [key, decline] : declines) {
        savings.declines.push_back(std::move(decline));
    }
    std::ranges::stable_sort(savings.declines, std::greater(), &Decline::count);
}

}  // namespace

Shape shape_of(const ledger::Verdict& verdict) {
    const ledger::Subject& subject = verdict.subject;
    Shape shape{subject.key, subject.team, subject.database, subject.schema, subject.shape};
    shape.change = subject.is_hint() ? "warehouse " + subject.from_size + " to " + subject.to_size
                                     : join(subject.rules, " + ");
    shape.diff = verdict.diff;
    shape.verdict = to_string(verdict.status);
    shape.by_operator = to_string(verdict.by_operator);
    shape.suspended_until = is_suspended(verdict) ? verdict.suspended_until : 0;
    shape.reason = is_suspended(verdict) ? Reason("failed_for_a_client").code() : verdict.reason;
    shape.explanation = explain(shape.reason);
    shape.trials = verdict.trials;
    shape.trial_query_ids = verdict.query_ids;
    if (const std::optional<Interval> interval = interval_of(verdict.timings)) {
        shape.ratio = {interval->low, interval->estimate, interval->high};
    }
    const auto [before, after] = mean_of(verdict.timings);
    shape.before = {before.execution_ms, before.bytes_scanned, before.bytes_spilled};
    shape.after = {after.execution_ms, after.bytes_scanned, after.bytes_spilled};
    return shape;
}

void add_diffs(std::span<Shape> shapes, ledger::Store& store) {
    std::vector<std::string_view> keys;
    for (const Shape& shape : shapes) {
        keys.emplace_back(shape.key);
    }
    std::map<std::string, std::string> diffs = store.verdicts().diffs_of(keys);
    for (Shape& shape : shapes) {
        shape.diff = std::move(diffs[shape.key]);
    }
}

Savings gather_savings(ledger::Store& store, double credit_price) {
    const ledger::Totals totals = store.verdicts().all_totals();
    Savings savings{unix_millis(), credit_price, totals.statements, totals.rewritten};
    std::map<std::string, Shape> shapes;
    store.verdicts().each([&](ledger::Verdict& verdict) {
        age(verdict, savings.made_at);
        shapes[verdict.subject.key] = shape_of(verdict);
    });
    add_usages(savings, shapes, store.verdicts().usages());
    savings.shapes.reserve(shapes.size());
    for (auto& [key, shape] : shapes) {
        savings.shapes.push_back(std::move(shape));
    }
    shapes.clear();
    std::ranges::stable_sort(savings.shapes, std::greater(), [](const Shape& shape) {
        return std::tuple(shape.verdict == "mismatch", shape.verdict == "proven", shape.trials > 0,
                          worth(shape.figures));
    });
    add_declines(savings, store);
    return savings;
}

}  // namespace firn::proxy::shadow
