// What each team allows firn to do, and which team a statement belongs to. docs/policies.md describes the
// keys.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/snowflake/warehouse_size.hpp"

namespace firn::proxy::policy {

enum class Mode { off, observe, shadow, automatic, enforce };
enum class WarehouseMode { off, hint, route };

constexpr std::array<std::string_view, 5> mode_names = {"off", "observe", "shadow", "auto", "enforce"};
constexpr std::array<std::string_view, 3> warehouse_mode_names = {"off", "hint", "route"};

constexpr std::string_view to_string(Mode mode) {
    return mode_names.at(static_cast<std::size_t>(mode));
}

constexpr std::string_view to_string(WarehouseMode mode) {
    return warehouse_mode_names.at(static_cast<std::size_t>(mode));
}

/// Names with * and ?, in any letter case. An empty list asks for nothing.
using Patterns = std::vector<std::string>;

/// False for an empty list.
bool matches_any(const Patterns& patterns, const std::string& name);

/// An empty user, role or warehouse is one that firn does not know, and so is an unset tag.
struct Caller {
    std::string user;
    std::string role;
    std::string application;
    std::string warehouse;
    std::optional<std::string> query_tag = "";
};

/// How a caller meets a match.
struct Fit {
    enum class Kind { yes, unknown, no };

    Kind kind = Kind::yes;
    std::string_view key;  ///< The first that failed, or else the first that could not be tested.
};

/// Whose statements a policy is for. Every list that is not empty must match.
struct Match {
    Patterns users;
    Patterns roles;
    Patterns warehouses;
    Patterns applications;
    Patterns query_tags;

    Fit fit(const Caller& caller) const;
    bool is_default() const;
    /// Whether it singles out users or roles, for which Snowflake vouches.
    bool names_people() const;
    /// Whether some caller could match both.
    bool overlaps(const Match& other) const;
};

/// What a selector can ask about a statement.
struct Subject {
    std::string shape;
    std::string kind;
    std::vector<std::string> tables;
    std::string tool;
    std::string source;  ///< The id of the dashboard or model.
    bool may_read_other_tables = false;
    bool may_have_another_source = false;  ///< And tool: a tag that firn does not know may give them.
    std::string source_in_full;            ///< If `source` is shortened.
};

/// Picks some of a team's statements. Every list that is not empty must match.
struct Selector {
    Patterns shapes;
    Patterns kinds;
    Patterns tables;  ///< One of the tables read must match. The database and schema may be left out.
    Patterns tools;
    Patterns sources;
    std::string place;  ///< Where it was written, as file:line.
};

struct Rule {
    std::string name;
    Mode mode = Mode::observe;          ///< The team's, unless the rule has its own.
    std::vector<std::string> switches;  ///< The options that are on, as rule.option.
};

struct SizeRule {
    Selector when;
    snowflake::Size size = snowflake::Size::xsmall;
    std::string reason;
};

struct Warehouses {
    WarehouseMode mode = WarehouseMode::off;
    /// Exact names. The first of a size is the one that statements are sent to.
    std::map<snowflake::Size, std::vector<std::string>> sizes;
    std::vector<SizeRule> hints;
    std::optional<snowflake::Size> default_size;
    bool learn = true;
    bool per_statement = false;

    /// Unset for a warehouse that is not listed.
    std::optional<snowflake::Size> size_of(const std::string& warehouse) const;
    /// Empty if none of that size is listed.
    std::string name_of(snowflake::Size size) const;
    const SizeRule* rule_for(const Subject& subject) const;
};

struct Shadow {
    double sample = 0.05;
    double credits_per_day = 1;
    std::string warehouse;  ///< The exact name. Empty if none is given.
    Patterns roles;         ///< Those under which trials may run. Test them with `matches_any`.
};

struct Policy {
    std::string team;
    std::string file;
    int priority = 0;
    Match match;
    Mode mode = Mode::observe;
    bool writes = false;
    double rollout = 1;  ///< The share of users whose statements may be changed.
    std::vector<Rule> rules;
    std::vector<Selector> exceptions;
    Warehouses warehouse;
    std::optional<Shadow> shadow;

    /// The same in every process, and a user who is in stays in as the share grows.
    bool rolled_out_to(const std::string& user) const;
    const Selector* exception_for(const Subject& subject) const;
    /// Whether some rule is in `shadow` or `auto`.
    bool needs_trials() const;
    /// What the policy lacks for any trial to run, or nothing.
    std::string_view obstacle_to_trials() const;
    bool routes() const { return mode != Mode::off && warehouse.mode == WarehouseMode::route; }
};

struct Choice {
    const Policy& policy;
    /// False if a policy of higher rank might match something that firn does not know of the caller.
    bool certain = true;
};

/// Observes with every rule, under no team's name.
Policy observing_policy();

/// Immutable, so that a statement can keep using one while another takes its place.
class PolicySet {
public:
    explicit PolicySet(std::vector<Policy> policies = {}, std::string version = {});

    /// The highest priority among the matches, else the default, else `observing_policy`.
    Choice choose(const Caller& caller) const;
    /// In the order in which they are tried.
    const std::vector<Policy>& policies() const { return policies_; }
    /// A hash of the files' names and contents.
    const std::string& version() const { return version_; }

private:
    std::vector<Policy> policies_;
    std::string version_;
    Policy last_resort_ = observing_policy();
};

}  // namespace firn::proxy::policy
