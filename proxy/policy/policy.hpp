// What each team allows firn to do, and which team a statement belongs to.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace firn::proxy::policy {

enum class Mode { off, observe, shadow, automatic, enforce };

constexpr std::array<std::string_view, 5> mode_names = {"off", "observe", "shadow", "auto", "enforce"};

constexpr std::string_view to_string(Mode mode) {
    return mode_names.at(static_cast<std::size_t>(mode));
}

/// Lists of patterns with * and ?, in any letter case. Every list that is not empty must match.
struct Match {
    std::vector<std::string> users;
    std::vector<std::string> roles;
    std::vector<std::string> applications;

    bool is_default() const { return users.empty() && roles.empty() && applications.empty(); }
    /// Whether some caller could match both.
    bool overlaps(const Match& other) const;
};

struct Rule {
    std::string name;
    Mode mode = Mode::observe;          ///< The team's, unless the rule has its own.
    std::vector<std::string> switches;  ///< The options that are on, as rule.option.
};

struct Policy {
    std::string team;
    int priority = 0;
    Match match;
    Mode mode = Mode::observe;
    bool writes = false;
    std::vector<Rule> rules;
};

/// An empty user or role is one that firn does not know.
struct Caller {
    const std::string& user;
    const std::string& role;
    const std::string& application;
};

struct Choice {
    const Policy& policy;
    /// False if a policy of higher rank might match the user or role that firn does not know.
    bool certain = true;
};

/// Observes with every rule, under no team's name.
Policy observing_policy();

/// Immutable, so that a statement can keep using one while another takes its place.
class PolicySet {
public:
    explicit PolicySet(std::vector<Policy> policies = {});

    /// The highest priority among the matches, else the default, else `observing_policy`.
    Choice choose(const Caller& caller) const;
    /// In the order in which they are tried.
    const std::vector<Policy>& policies() const { return policies_; }

private:
    std::vector<Policy> policies_;
    Policy last_resort_ = observing_policy();
};

}  // namespace firn::proxy::policy
