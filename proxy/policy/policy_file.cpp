#include "proxy/policy/policy_file.hpp"

#include <yaml-cpp/yaml.h>

#include <firn/rewriter.hpp>
#include <map>

#include "proxy/base/text.hpp"

namespace firn::proxy::policy {
namespace {

using Words = std::vector<std::string_view>;

/// A key's value. Errors name the key's line, since an empty value has none.
struct Entry {
    std::string key;
    YAML::Node value;
    YAML::Mark mark;
};
using Entries = std::map<std::string, Entry, std::less<>>;

const Entry* find(const Entries& entries, std::string_view key) {
    const auto found = entries.find(key);
    return found == entries.end() ? nullptr : &found->second;
}

class Reader {
public:
    Reader(const PolicyFile& file, Loaded& report) : file_(file), report_(report) {}

    ReadPolicy read() {
        try {
            const std::vector<YAML::Node> documents = YAML::LoadAll(file_.text);
            if (documents.size() > 1) {
                error(documents[1].Mark(), "a file holds one policy: move this one to a file of its own");
            } else if (documents.empty() || !documents[0].IsMap()) {
                error({}, "expected a policy, such as 'team: finance' and 'mode: observe'");
            } else {
                return read_policy({"the policy", documents[0], documents[0].Mark()});
            }
        } catch (const YAML::Exception& failure) {
            error(failure.mark, "not valid YAML: " + failure.msg);
        }
        return {};
    }

private:
    ReadPolicy read_policy(const Entry& root) {
        const Entries keys =
            entries(root, {"team", "priority", "match", "mode", "writes", "rules", "warehouse", "shadow"});
        ReadPolicy read;
        Policy& policy = read.policy;
        if (const Entry* team = find(keys, "team")) {
            policy.team = scalar<std::string>(*team, "a name");
            read.team_at = place(team->mark);
        } else {
            error(root.mark, "'team' is missing");
        }
        if (const Entry* priority = find(keys, "priority")) {
            policy.priority = scalar<int>(*priority, "a whole number");
        }
        if (const Entry* match = find(keys, "match")) {
            policy.match = read_match(*match);
            read.match_at = place(match->mark);
        }
        if (const Entry* mode = find(keys, "mode")) {
            policy.mode = read_mode(*mode);
        }
        if (const Entry* writes = find(keys, "writes")) {
            policy.writes = scalar<bool>(*writes, "true or false");
        }
        policy.rules = read_rules(find(keys, "rules"), policy.mode);
        check_spending(find(keys, "warehouse"), {"mode", "sizes", "per_statement"}, policy.match);
        check_spending(find(keys, "shadow"), {"sample", "credits_per_day", "warehouse", "roles"},
                       policy.match);
        return read;
    }

    Match read_match(const Entry& entry) {
        const Entries keys = entries(entry, {"users", "roles", "applications"});
        if (entry.value.size() == 0) {
            error(entry.mark,
                  "'match' needs users, roles or applications; leave it out for the default policy");
        }
        return {patterns(find(keys, "users")), patterns(find(keys, "roles")),
                patterns(find(keys, "applications"))};
    }

    std::vector<std::string> patterns(const Entry* entry) {
        std::vector<std::string> patterns;
        if (entry == nullptr) {
            return patterns;
        }
        for (const Entry& item : items(*entry)) {
            patterns.push_back(scalar<std::string>(item, "a name or a list of names"));
            if (patterns.back().size() > 255 || patterns.back().find_first_of("[,") != std::string::npos) {
                error(item.mark,
                      "a pattern is one name of up to 255 characters, in which only * and ? are "
                      "special; write several as [A, B]");
            }
        }
        if (patterns.empty()) {
            error(entry->mark, "'" + entry->key + "' is empty, so nobody would match");
        }
        return patterns;
    }

    Mode read_mode(const Entry& entry) {
        const auto name = scalar<std::string>(entry, "one of " + join(mode_names, ", "));
        for (std::size_t i = 0; i < mode_names.size(); ++i) {
            if (!equals_ignoring_case(name, mode_names[i])) {
                continue;
            }
            const auto mode = static_cast<Mode>(i);
            if (mode == Mode::shadow || mode == Mode::automatic) {
                warn(entry.mark, "mode '" + name +
                                     "' needs shadow trials, which this version does not run: " +
                                     "it acts as 'observe', and NOTHING IS REWRITTEN under it");
            }
            return mode;
        }
        if (!name.empty()) {
            error(entry.mark, "unknown mode '" + name + "'; expected one of " + join(mode_names, ", "));
        }
        return Mode::observe;
    }

    std::vector<Rule> read_rules(const Entry* entry, Mode team_mode) {
        Words names;
        for (const RuleInfo& info : firn::rules()) {
            names.push_back(info.name);
        }
        if (entry != nullptr && entry->value.IsNull()) {
            error(entry->mark, "'rules' is empty: leave it out for every rule, or write {} for none");
        }
        const Entries chosen = entry == nullptr ? Entries() : entries(*entry, names, "rule");
        std::vector<Rule> rules;
        for (const RuleInfo& info : firn::rules()) {
            if (entry == nullptr) {
                rules.push_back({info.name, team_mode});
            } else if (const Entry* options = find(chosen, info.name)) {
                rules.push_back(read_rule(*options, info, team_mode));
            }
        }
        return rules;
    }

    Rule read_rule(const Entry& entry, const RuleInfo& info, Mode team_mode) {
        Words allowed(info.switches.begin(), info.switches.end());
        allowed.emplace_back("mode");
        Rule rule{info.name, team_mode};
        for (const auto& [key, option] : entries(entry, allowed, "option")) {
            if (key == "mode") {
                rule.mode = read_mode(option);
            } else if (scalar<bool>(option, "true or false")) {
                rule.switches.push_back(info.name + "." + key);
            }
        }
        return rule;
    }

    /// Sections that spend a team's credits. A client can claim any application, so that alone must not reach
    /// them.
    void check_spending(const Entry* entry, const Words& allowed, const Match& match) {
        if (entry == nullptr) {
            return;
        }
        const Entries keys = entries(*entry, allowed);
        const Entry* mode = find(keys, "mode");
        const bool spends = entry->key == "shadow" || (mode != nullptr && mode->value.Scalar() == "route");
        if (spends && !match.is_default() && match.users.empty() && match.roles.empty()) {
            error(entry->mark,
                  "'" + entry->key + "' needs a match on users or roles: a client can claim any application");
        }
        warn(entry->mark, "'" + entry->key + "' has no effect in this version");
    }

    /// The members of a mapping. A list of names stands for a mapping of those names to nothing.
    Entries entries(const Entry& parent, const Words& allowed, const std::string& noun = "key") {
        std::vector<Entry> listed;
        if (parent.value.IsMap()) {
            for (const auto& member : parent.value) {
                listed.push_back({member.first.Scalar(), member.second, member.first.Mark()});
            }
        } else if (parent.value.IsSequence() && noun == "rule") {
            for (const Entry& item : items(parent)) {
                listed.push_back({scalar<std::string>(item, "a list of names"), YAML::Node(), item.mark});
            }
        } else if (!parent.value.IsNull()) {
            error(parent.mark, "'" + parent.key + "' must be a mapping, with any of " + join(allowed, ", "));
        }
        Entries found;
        for (const Entry& entry : listed) {
            if (!contains(allowed, entry.key)) {
                error(entry.mark,
                      "unknown " + noun + " '" + entry.key + "'; expected one of " + join(allowed, ", "));
            } else if (!found.emplace(entry.key, entry).second) {
                error(entry.mark, "'" + entry.key + "' is given twice");
            }
        }
        return found;
    }

    /// The items of a list. A single value stands for a list of one.
    static std::vector<Entry> items(const Entry& entry) {
        if (!entry.value.IsSequence()) {
            return {entry};
        }
        std::vector<Entry> items;
        for (const YAML::Node& item : entry.value) {
            items.push_back({entry.key, item, item.Mark()});
        }
        return items;
    }

    template <typename Value>
    Value scalar(const Entry& entry, const std::string& expected) {
        Value value{};
        if (trim(entry.value.Scalar()).empty() || !YAML::convert<Value>::decode(entry.value, value)) {
            error(entry.mark, "'" + entry.key + "' must be " + expected);
        }
        return value;
    }

    std::string place(const YAML::Mark& mark) const {
        return file_.name + ":" + std::to_string(std::max(mark.line, 0) + 1);
    }

    void error(const YAML::Mark& mark, const std::string& message) {
        report_.errors.push_back(place(mark) + ": " + message);
    }

    void warn(const YAML::Mark& mark, const std::string& message) {
        report_.warnings.push_back(place(mark) + ": " + message);
    }

    const PolicyFile& file_;
    Loaded& report_;
};

}  // namespace

std::optional<ReadPolicy> read_policy_file(const PolicyFile& file, Loaded& report) {
    const std::size_t errors_before = report.errors.size();
    ReadPolicy read = Reader(file, report).read();
    return report.errors.size() == errors_before ? std::optional(std::move(read)) : std::nullopt;
}

}  // namespace firn::proxy::policy
