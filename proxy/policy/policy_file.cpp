#include "proxy/policy/policy_file.hpp"

#include <filesystem>
#include <firn/rewriter.hpp>

#include "proxy/base/json_writer.hpp"
#include "proxy/base/text.hpp"
#include "proxy/policy/likely_slip.hpp"
#include "proxy/policy/yaml_reader.hpp"
#include "proxy/snowflake/identifier.hpp"

namespace firn::proxy::policy {
namespace {

using snowflake::Size;
using snowflake::size_names;

constexpr std::size_t longest_name = 255;
constexpr std::array<std::string_view, 5> selector_keys = {"shapes", "kinds", "tables", "tools", "sources"};
constexpr std::array<std::string_view, 5> kind_names = {"query", "create_table_as", "insert", "merge",
                                                        "temporary_view"};
constexpr std::array<std::string_view, 9> tool_names = {"dbt",     "looker", "tableau", "metabase", "sigma",
                                                        "powerbi", "hex",    "mode",    "superset"};

bool is_shape(std::string_view text) {
    return text.size() == 16 &&
           std::ranges::all_of(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

bool is_off(const Rule& rule) {
    return rule.mode == Mode::off;
}

/// The names of the sizes, and any other spelling of one that `sizes` uses, such as X-Small.
Words size_keys(const Entry& sizes) {
    Words keys(size_names.begin(), size_names.end());
    for (const auto& member : sizes.value.IsMap() ? sizes.value : YAML::Node()) {
        if (const std::string& key = member.first.Scalar();
            snowflake::parse_size(key) && !contains(keys, key)) {
            keys.emplace_back(key);
        }
    }
    return keys;
}

/// Whether a login may be moved to a smaller warehouse, where a statement's own hint cannot lift it again.
bool undercuts_a_hint(const Warehouses& warehouses) {
    const auto is_undercut = [&](const SizeRule& rule) {
        const Selector& when = rule.when;
        const bool is_by_statement = !when.tables.empty() || !when.shapes.empty() || !when.kinds.empty();
        return is_by_statement && rule.size > warehouses.default_size.value_or(rule.size);
    };
    return warehouses.mode == WarehouseMode::route && !warehouses.per_statement &&
           std::ranges::any_of(warehouses.hints, is_undercut);
}

class PolicyReader : YamlReader {
public:
    PolicyReader(const PolicyFile& file, Loaded& report) : YamlReader(file.name, report), source_(file) {}

    ReadPolicy read() {
        try {
            const std::vector<YAML::Node> documents = load_documents(source_.text);
            warn_of_an_open_quote(source_.text);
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
        const Entries keys = entries(root, {"team", "priority", "match", "mode", "writes", "rollout", "rules",
                                            "except", "warehouse", "shadow"});
        ReadPolicy read;
        Policy& policy = read.policy;
        policy.file = source_.name;
        if (const Entry* team = find(keys, "team")) {
            policy.team = text(*team, "a name");
            read.team_at = place(team->mark);
        } else {
            error(root.mark, "'team' is missing");
        }
        if (const Entry* priority = find(keys, "priority")) {
            policy.priority = integer(*priority);
        }
        if (const Entry* match = find(keys, "match")) {
            policy.match = read_match(*match);
            read.match_at = place(match->mark);
        }
        read_rewriting(keys, policy);
        if (const Entry* warehouse = find(keys, "warehouse")) {
            policy.warehouse = read_warehouses(*warehouse, policy.match);
        }
        if (const Entry* shadow = find(keys, "shadow")) {
            policy.shadow = read_shadow(*shadow, policy.match);
            if (const std::string_view obstacle = policy.obstacle_to_trials(); !obstacle.empty()) {
                warn(shadow->mark, std::string(obstacle));
            }
        } else if (policy.needs_trials()) {
            const Entry* mode = find(keys, "mode");
            warn(mode != nullptr ? mode->mark : root.mark,
                 "modes 'shadow' and 'auto' need a 'shadow' section: without trials they act as 'observe', "
                 "and NOTHING IS REWRITTEN under them");
        }
        return read;
    }

    void read_rewriting(const Entries& keys, Policy& policy) {
        if (const Entry* mode = find(keys, "mode")) {
            policy.mode = read_mode(*mode);
        }
        if (const Entry* writes = find(keys, "writes")) {
            policy.writes = boolean(*writes);
        }
        if (const Entry* rollout = find(keys, "rollout")) {
            policy.rollout = share(*rollout);
            warn_of_a_bare_one(*rollout, "user");
        }
        policy.rules = read_rules(find(keys, "rules"), policy.mode);
        if (const Entry* exceptions = find(keys, "except")) {
            for (const Entry& item : items(*exceptions)) {
                const Words allowed(selector_keys.begin(), selector_keys.end());
                policy.exceptions.push_back(read_selector(item, entries(item, allowed)));
            }
        }
    }

    Match read_match(const Entry& entry) {
        const Words allowed = {"users", "roles", "warehouses", "applications", "query_tags"};
        const Entries keys = entries(entry, allowed);
        if (entry.value.size() == 0) {
            error(entry.mark, "'match' needs any of " + join(allowed, ", ") +
                                  ", indented under it; leave it out for the default policy");
        }
        return {patterns(keys, "users"), patterns(keys, "roles"), patterns(keys, "warehouses"),
                patterns(keys, "applications"), patterns(keys, "query_tags")};
    }

    Selector read_selector(const Entry& entry, const Entries& keys) {
        if (std::ranges::none_of(selector_keys, [&](std::string_view key) { return keys.contains(key); })) {
            error(entry.mark, "each entry of '" + entry.key + "' needs any of " + join(selector_keys, ", "));
        }
        for (const Entry& shape : listed(keys, "shapes")) {
            if (!is_shape(shape.value.Scalar())) {
                error(shape.mark, "a shape is 16 hexadecimal digits, as in the log's 'shape' field");
            }
        }
        for (const Entry& table : listed(keys, "tables")) {
            const std::string& name = table.value.Scalar();
            if (name.ends_with('.') || (std::ranges::count(name, '.') > 2 && !contains(name, '"'))) {
                error(table.mark, "a table is NAME, SCHEMA.NAME or DB.SCHEMA.NAME, with * for any");
            }
        }
        for (const Entry& kind : listed(keys, "kinds")) {
            one_of(kind, kind_names, "kind");
        }
        for (const Entry& tool : listed(keys, "tools")) {
            one_of(tool, tool_names, "tool");
        }
        // Without the folder, so that a reason reads the same wherever the files are mounted.
        const std::string at = std::filesystem::path(place(entry.mark)).filename();
        return {patterns(keys, "shapes"), patterns(keys, "kinds"),   patterns(keys, "tables"),
                patterns(keys, "tools"),  patterns(keys, "sources"), at};
    }

    static std::vector<Entry> listed(const Entries& keys, std::string_view key) {
        const Entry* entry = find(keys, key);
        return entry == nullptr ? std::vector<Entry>() : items(*entry);
    }

    Patterns patterns(const Entries& keys, std::string_view key) {
        // A comma in a name is a list without its brackets, but a tag may well hold one.
        const char* const forbidden = key == "query_tags" ? "[" : "[,";
        Patterns patterns;
        for (const Entry& item : listed(keys, key)) {
            const std::string& pattern = patterns.emplace_back(text(item, "a name or a list of names"));
            if (pattern.size() > longest_name || pattern.find_first_of(forbidden) != std::string::npos) {
                error(item.mark,
                      "a pattern is one name of up to 255 characters, in which only * and ? are "
                      "special; write several as [A, B]");
            } else if (const std::string_view slip = likely_slip(key, pattern); !slip.empty()) {
                warn(item.mark, std::string(slip) + " (in " + json::quote(pattern) + ")");
            }
        }
        if (const Entry* entry = find(keys, key); entry != nullptr && patterns.empty()) {
            error(entry->mark, "'" + entry->key + "' is empty, so nothing would match");
        }
        return patterns;
    }

    Mode read_mode(const Entry& entry) {
        const std::optional<std::size_t> index = one_of(entry, mode_names, "mode");
        return index ? static_cast<Mode>(*index) : Mode::observe;
    }

    std::vector<Rule> read_rules(const Entry* entry, Mode team_mode) {
        Words names;
        for (const RuleInfo& info : firn::rules()) {
            names.push_back(info.name);
        }
        if (entry != nullptr && entry->value.IsNull()) {
            error(entry->mark, "'rules' is empty: leave it out for every rule, or write {} for none");
        }
        const Entries chosen = entry == nullptr ? Entries() : entries_or_names(*entry, names, "rule");
        std::vector<Rule> rules;
        for (const RuleInfo& info : firn::rules()) {
            if (entry == nullptr) {
                rules.push_back({info.name, team_mode});
            } else if (const Entry* options = find(chosen, info.name)) {
                rules.push_back(read_rule(*options, info, team_mode));
            }
        }
        const bool are_all_off = !rules.empty() && std::ranges::all_of(rules, is_off);
        if (entry != nullptr && team_mode != Mode::off && are_all_off && rules.size() < names.size()) {
            warn(entry->mark, "only the listed rules run, so EVERY rule is off: list those to keep");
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
            } else if (boolean(option)) {
                rule.switches.push_back(info.name + "." + key);
            }
        }
        return rule;
    }

    Warehouses read_warehouses(const Entry& entry, const Match& match) {
        const Entries keys = entries(entry, {"mode", "sizes", "hints", "default", "learn", "per_statement"});
        Warehouses warehouses;
        warehouses.mode = WarehouseMode::hint;
        if (const Entry* mode = find(keys, "mode")) {
            warehouses.mode =
                static_cast<WarehouseMode>(one_of(*mode, warehouse_mode_names, "mode").value_or(0));
        }
        if (const Entry* sizes = find(keys, "sizes")) {
            read_sizes(*sizes, warehouses);
        }
        if (warehouses.mode == WarehouseMode::route) {
            require_people(entry, match);
            if (warehouses.sizes.size() < 2) {
                warn(entry.mark, "'route' moves statements among the warehouses in 'sizes', so it needs two");
            }
        }
        for (const Entry& item : listed(keys, "hints")) {
            warehouses.hints.push_back(read_size_rule(item, warehouses));
        }
        if (const Entry* size = find(keys, "default")) {
            warehouses.default_size = read_size(*size, warehouses);
        }
        if (const Entry* learn = find(keys, "learn")) {
            warehouses.learn = boolean(*learn);
        }
        if (const Entry* per_statement = find(keys, "per_statement")) {
            warehouses.per_statement = boolean(*per_statement);
        }
        if (undercuts_a_hint(warehouses)) {
            warn(entry.mark,
                 "without 'per_statement', a driver's session stays on the 'default' size even for a "
                 "statement with a larger hint");
        }
        return warehouses;
    }

    void read_sizes(const Entry& entry, Warehouses& warehouses) {
        for (const auto& [key, names] : entries(entry, size_keys(entry), "size")) {
            const Size size = snowflake::parse_size(key).value_or(Size::xsmall);
            if (warehouses.sizes.contains(size)) {
                error(names.mark, "size '" + key + "' is given twice");
            }
            for (const Entry& item : items(names)) {
                std::string name = warehouse_name(item);
                if (!name.empty() && warehouses.size_of(name)) {
                    error(item.mark, "warehouse '" + name + "' is listed twice");
                }
                warehouses.sizes[size].push_back(std::move(name));
            }
        }
    }

    SizeRule read_size_rule(const Entry& entry, const Warehouses& warehouses) {
        Words allowed(selector_keys.begin(), selector_keys.end());
        allowed.insert(allowed.end(), {"size", "reason"});
        const Entries keys = entries(entry, allowed);
        SizeRule rule{read_selector(entry, keys)};
        if (const Entry* size = find(keys, "size")) {
            rule.size = read_size(*size, warehouses);
        } else {
            error(entry.mark, "'size' is missing");
        }
        if (const Entry* reason = find(keys, "reason")) {
            rule.reason = text(*reason, "a few words");
        }
        return rule;
    }

    Size read_size(const Entry& entry, const Warehouses& warehouses) {
        const std::string name = text(entry, "a size, such as xsmall");
        const std::optional<Size> size = snowflake::parse_size(name);
        if (!size && !name.empty()) {
            unknown(entry.mark, "size", name, size_names);
        } else if (size && warehouses.mode == WarehouseMode::route && !warehouses.sizes.contains(*size)) {
            error(entry.mark, "'sizes' lists no warehouse of size '" + name + "' to route to");
        }
        return size.value_or(Size::xsmall);
    }

    /// As in SQL, a name is in upper case unless it stands in double quotes.
    std::string warehouse_name(const Entry& entry) {
        const std::string written = text(entry, "a warehouse's name");
        const std::optional<std::string> name = snowflake::stored_name(written);
        if (!name) {
            error(entry.mark,
                  R"(a warehouse's name is letters, digits, _ and $; write any other as '"My wh"')");
        }
        return name.value_or(written);
    }

    Shadow read_shadow(const Entry& entry, const Match& match) {
        const Entries keys = entries(entry, {"sample", "credits_per_day", "warehouse", "roles"});
        require_people(entry, match);
        Shadow shadow;
        if (const Entry* sample = find(keys, "sample")) {
            shadow.sample = share(*sample);
            warn_of_a_bare_one(*sample, "run");
        }
        if (const Entry* credits = find(keys, "credits_per_day")) {
            shadow.credits_per_day = amount(*credits);
        }
        if (const Entry* warehouse = find(keys, "warehouse")) {
            shadow.warehouse = warehouse_name(*warehouse);
        }
        shadow.roles = patterns(keys, "roles");
        return shadow;
    }

    void warn_of_a_bare_one(const Entry& share, const std::string& noun) {
        if (share.value.Scalar() == "1") {
            warn(share.mark, "'" + share.key + ": 1' means every " + noun + "; write 1% or 100%");
        }
    }

    /// For a section that spends a team's credits.
    void require_people(const Entry& section, const Match& match) {
        if (!match.is_default() && !match.names_people()) {
            error(section.mark, "'" + section.key +
                                    "' needs a match on users or roles, other than '*': a client can claim "
                                    "any application, tag or warehouse");
        }
    }

    const PolicyFile& source_;
};

}  // namespace

std::optional<ReadPolicy> read_policy_file(const PolicyFile& file, Loaded& report) {
    const std::size_t errors_before = report.errors.size();
    ReadPolicy read = PolicyReader(file, report).read();
    return report.errors.size() == errors_before ? std::optional(std::move(read)) : std::nullopt;
}

}  // namespace firn::proxy::policy
