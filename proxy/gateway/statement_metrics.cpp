#include "proxy/gateway/statement_metrics.hpp"

#include <algorithm>

namespace firn::proxy::gateway {
namespace {

using ledger::Action;

constexpr Metric statements{"firn_statements_total", "Statements that got an answer, by what firn did."};
constexpr Metric rules{"firn_rules_total", "Statements to which a rule applied, by what firn did."};
constexpr Metric would_rewrite{"firn_would_rewrite_total",
                               "Statements forwarded although a rewrite was found."};
constexpr Metric declines{"firn_declines_total", "Statements in which a rule declined, by its reason."};
constexpr Metric fallbacks{"firn_fallbacks_total", "Rewrites that did not compile."};
constexpr Metric hints{"firn_hints_total", "Statements with a warehouse-size hint, by what became of it."};
constexpr Metric added_latency{"firn_added_latency_seconds",
                               "Time from a statement's arrival until firn is ready to send it."};

void count_declines(Metrics& metrics, const ledger::Decision& decision) {
    for (const Note& note : *decision.notes) {
        const auto is_alike = [&](const Note& other) {
            return other.code == note.code && other.rule == note.rule;
        };
        if (!note.applied && !note.rule.empty() && std::none_of(decision.notes->data(), &note, is_alike)) {
            metrics.add(declines, {{"rule", note.rule}, {"reason", note.code}});
        }
    }
}

}  // namespace

void count_statement(Metrics& metrics, const ledger::Decision& decision) {
    const std::string& team = decision.team;
    const std::string_view action = to_string(decision.action);
    metrics.add(statements, {{"team", team}, {"action", action}});
    for (const std::string& rule : decision.rules) {
        metrics.add(rules, {{"team", team}, {"rule", rule}, {"action", action}});
    }
    for (const std::string& rule : decision.observed_rules) {
        metrics.add(rules, {{"team", team}, {"rule", rule}, {"action", "forwarded"}});
    }
    if (decision.action == Action::fell_back) {
        metrics.add(fallbacks, {{"team", team}});
    } else if (decision.action == Action::forwarded && !decision.rules.empty()) {
        metrics.add(would_rewrite, {{"team", team}, {"reason", decision.reason}});
    }
    if (decision.notes) {
        count_declines(metrics, decision);
    }
    if (const ledger::Hint& hint = decision.hint; !hint.size.empty()) {
        metrics.add(
            hints,
            {{"team", team}, {"size", hint.size}, {"reason", hint.reason}, {"routing", decision.routing}});
    }
}

void count_added_latency(Metrics& metrics, Clock::duration time) {
    metrics.observe_seconds(added_latency, std::chrono::duration<double>(time).count());
}

}  // namespace firn::proxy::gateway
