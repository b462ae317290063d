#include "rewriter/api/options.hpp"

#include <algorithm>
#include <stdexcept>

namespace firn {
namespace {

void require_known(std::string_view kind, const std::string& name, const std::vector<std::string>& known) {
    if (std::ranges::find(known, name) != known.end()) {
        return;
    }
    std::string message = "unknown " + std::string(kind) + " '" + name + "'; choose from";
    for (const std::string& choice : known) {
        message += (&choice == &known.front() ? ": " : ", ") + choice;
    }
    throw std::invalid_argument(message);
}

}  // namespace

const std::vector<RuleInfo>& rules() {
    static const std::vector<RuleInfo> described = [] {
        std::vector<RuleInfo> list;
        for (const rewriting::Rule* rule : rewriting::all_rules) {
            RuleInfo& info = list.emplace_back(std::string(rule->name), std::string(rule->summary));
            info.switches.assign(rule->option.empty() ? 0 : 1, std::string(rule->option));
            info.trusts_catalog_types = rule->trusts_catalog_types;
        }
        return list;
    }();
    return described;
}

void validate(const Options& options) {
    if (!options.rules && options.settings.empty()) {
        return;
    }
    std::vector<std::string> names;
    std::vector<std::string> settings;
    for (const RuleInfo& rule : rules()) {
        names.push_back(rule.name);
        for (const std::string& option : rule.switches) {
            settings.push_back(rule.name + "." + option);
        }
    }
    for (const std::string& name : options.rules.value_or(std::vector<std::string>())) {
        require_known("rule", name, names);
    }
    for (const auto& [name, value] : options.settings) {
        require_known("rule option", name, settings);
        require_known("value of " + name, value, {"true", "false"});
    }
}

std::vector<const rewriting::Rule*> chosen_rules(const Options& options) {
    std::vector<const rewriting::Rule*> chosen;
    for (const rewriting::Rule* rule : rewriting::all_rules) {
        if (!options.rules || std::ranges::find(*options.rules, rule->name) != options.rules->end()) {
            chosen.push_back(rule);
        }
    }
    return chosen;
}

}  // namespace firn
