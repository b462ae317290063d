// firn policy diff: which recorded statements two folders of policies treat differently, as Markdown.
#include <iostream>
#include <memory>
#include <set>

#include "advisor/text/format.hpp"
#include "cli/policy/subcommands.hpp"
#include "cli/policy/workload.hpp"
#include "proxy/base/text.hpp"

namespace firn::cli {
namespace {

using namespace proxy::policy;
using advisor::format::count;
using proxy::join;

constexpr std::size_t names_shown = 3;

struct Flags {
    std::string old_folder;
    std::string new_folder;
    std::string workload;
    bool exit_code = false;
};

/// The statements that go from one treatment to another.
struct Change {
    std::size_t statements = 0;
    std::set<std::string> shapes;
    std::set<std::string> who;
    std::string example;
};

/// Why the policy changes nothing about this statement, whatever its modes.
std::string held_back(const Choice& choice, const RecordedStatement& statement) {
    if (!choice.certain) {
        return "policy uncertain";
    }
    if (statement.opts_out) {
        return "opted out";
    }
    if (choice.policy.exception_for(statement.subject) != nullptr) {
        return "excepted";
    }
    return choice.policy.rolled_out_to(statement.caller.user) ? "" : "outside the rollout";
}

/// Such as "enforce qualify_dedup". Empty if no rule that applies would be more than observed.
std::string rewriting(const Policy& policy, const RecordedStatement& statement) {
    const std::string& kind = statement.subject.kind;
    const bool stored = kind == "stored_query" || kind == "multiple" || kind == "other";
    if (stored || (!kind.empty() && kind != "query" && !policy.writes)) {
        return {};
    }
    std::vector<std::string> parts;
    for (const Mode mode : {Mode::enforce, Mode::automatic, Mode::shadow}) {
        std::vector<std::string> names;
        for (const Rule& rule : policy.rules) {
            if (rule.mode == mode && (!statement.rules || proxy::contains(*statement.rules, rule.name))) {
                names.push_back(rule.switches.empty() ? rule.name : join(rule.switches, ", "));
            }
        }
        if (!names.empty()) {
            parts.push_back(std::string(to_string(mode)) + " " + join(names, ", "));
        }
    }
    return join(parts, "; ") + (parts.empty() || statement.rules ? "" : " where they apply");
}

std::string sizing(const Policy& policy, const RecordedStatement& statement, bool may_route) {
    const Warehouses& warehouses = policy.warehouse;
    if (warehouses.mode == WarehouseMode::off || statement.subject.tables.empty()) {
        return {};
    }
    const SizeRule* rule = warehouses.rule_for(statement.subject);
    const auto size = rule != nullptr ? rule->size : warehouses.default_size;
    const auto own = warehouses.size_of(statement.caller.warehouse);
    const bool routes = may_route && policy.routes() && own;
    const std::string how = warehouses.per_statement ? " per statement" : " at login or in the SQL API";
    if (!size) {
        return routes && warehouses.learn && warehouses.per_statement ? "route by learned hints" : "";
    }
    return routes && size != own ? "route to " + warehouses.name_of(*size) + how
                                 : "hint " + std::string(to_string(*size));
}

std::string treatment(const PolicySet& policies, const RecordedStatement& statement) {
    const Choice choice = policies.choose(statement.caller);
    const Policy& policy = choice.policy;
    const std::string team = (policy.team.empty() ? "no team" : policy.team) + ": ";
    if (policy.mode == Mode::off) {
        return team + "off";
    }
    const std::string held = held_back(choice, statement);
    std::string text = rewriting(policy, statement);
    if (text.empty() || !held.empty()) {
        text = text.empty() ? "as written" : "as written (" + held + ")";
    }
    const std::string size = sizing(policy, statement, held.empty());
    return team + text + (size.empty() ? "" : "; " + size);
}

/// Clients choose some of these texts, so each stays code inside its cell.
std::string cell(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return c < ' ' || c == 0x7f || c == '`' || c == '|'; }, '?');
    return text.empty() ? "" : "`" + text + "`";
}

std::string some_of(const std::set<std::string>& names) {
    std::vector<std::string> shown;
    for (auto name = names.begin(); name != names.end() && shown.size() < names_shown; ++name) {
        shown.push_back(cell(*name));
    }
    const std::size_t more = names.size() - shown.size();
    return join(shown, ", ") + (more == 0 ? "" : " and " + std::to_string(more) + " more");
}

using Changes = std::map<std::pair<std::string, std::string>, Change>;

void print_table(const Changes& changes) {
    std::multimap<std::size_t, const Changes::value_type*, std::greater<>> by_size;
    for (const auto& entry : changes) {
        by_size.emplace(entry.second.statements, &entry);
    }
    std::cout << "\n| Statements | Shapes | Before | After | From | Example |\n| ---: | ---: | --- | --- | "
                 "--- | --- |\n";
    for (const auto& [statements, entry] : by_size) {
        const auto& [treatments, change] = *entry;
        std::cout << "| " << statements << " | " << change.shapes.size() << " | " << cell(treatments.first)
                  << " | " << cell(treatments.second) << " | " << some_of(change.who) << " | "
                  << cell(change.example) << " |\n";
    }
}

int diff(const Flags& flags) {
    const PolicySet before = load_policies(flags.old_folder);
    const PolicySet after = load_policies(flags.new_folder);
    Changes changes;
    double total = 0;
    double changed = 0;
    const std::size_t unread = read_workload(flags.workload, [&](const RecordedStatement& statement) {
        ++total;
        const std::pair treatments(treatment(before, statement), treatment(after, statement));
        if (treatments.first == treatments.second) {
            return;
        }
        ++changed;
        Change& change = changes[treatments];
        ++change.statements;
        change.shapes.insert(statement.subject.shape);
        const Subject& subject = statement.subject;
        change.who.insert(subject.source.empty() ? "role " + statement.caller.role
                                                 : subject.tool + " " + subject.source);
        change.example = statement.query_id;
    });
    std::cout << "Policies `" << before.version() << "` to `" << after.version() << "`: " << count(changed)
              << " of " << count(total, "recorded statement") << " would be treated differently.\n";
    if (!changes.empty()) {
        print_table(changes);
    }
    if (unread > 0) {
        std::cerr << "warning: " << flags.workload << ": " << count(static_cast<double>(unread), "line")
                  << " could not be read\n";
    }
    return flags.exit_code && !changes.empty() ? 1 : 0;
}

}  // namespace

Command policy_diff_command() {
    const auto flags = std::make_shared<Flags>();
    return {
        "diff",
        "Show which recorded statements new policies would treat differently",
        {
            {"old", "Folder of the policies in force", &flags->old_folder, true},
            {"new", "Folder of the proposed policies", &flags->new_folder, true},
            {"--workload FILE", "firn's statement log, or an export of QUERY_HISTORY", &flags->workload,
             true},
            {"--exit-code", "Exit with 1 if anything would change", &flags->exit_code},
        },
        [flags] { return diff(*flags); },
        "Example:\n"
        "  firn policy diff /etc/firn/policies proposed --workload statements.log",
    };
}

}  // namespace firn::cli
