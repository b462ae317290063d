#include "proxy/policy/policy.hpp"

#include <fnmatch.h>

#include <firn/rewriter.hpp>

#include "proxy/base/text.hpp"

namespace firn::proxy::policy {
namespace {

using Patterns = std::vector<std::string>;

bool matches(const Patterns& patterns, const std::string& name) {
    return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
               return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE | FNM_CASEFOLD) == 0;
           });
}

/// Whether some name matches both patterns.
bool intersect(std::string_view a, std::string_view b) {
    // reached[i][j]: some text takes `a` to its position i and `b` to its position j.
    std::vector reached(a.size() + 2, std::vector<char>(b.size() + 2));
    reached[0][0] = 1;
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (reached[i][j] == 0) {
                continue;
            }
            const char x = i < a.size() ? to_upper(a[i]) : '\0';
            const char y = j < b.size() ? to_upper(b[j]) : '\0';
            if (x == '*' || y == '*') {
                // The star ends here, or takes the other pattern's next character.
                reached[i + 1][j] = 1;
                reached[i][j + 1] = 1;
            } else if (x == y || x == '?' || y == '?') {
                reached[i + 1][j + 1] = 1;
            }
        }
    }
    return reached[a.size()][b.size()] != 0;
}

bool intersect(const Patterns& ours, const Patterns& theirs) {
    for (const std::string& a : ours) {
        if (std::ranges::any_of(theirs, [&](const std::string& b) { return intersect(a, b); })) {
            return true;
        }
    }
    return ours.empty() || theirs.empty();
}

}  // namespace

bool Match::overlaps(const Match& other) const {
    return intersect(users, other.users) && intersect(roles, other.roles) &&
           intersect(applications, other.applications);
}

Policy observing_policy() {
    Policy policy;
    for (const RuleInfo& rule : firn::rules()) {
        policy.rules.push_back({rule.name});
    }
    return policy;
}

PolicySet::PolicySet(std::vector<Policy> policies) : policies_(std::move(policies)) {
    const auto rank = [](const Policy& policy) {
        return std::pair(!policy.match.is_default(), policy.priority);
    };
    std::ranges::stable_sort(policies_, std::greater(), rank);
}

Choice PolicySet::choose(const Caller& caller) const {
    bool certain = true;
    for (const Policy& policy : policies_) {
        const Match& match = policy.match;
        const bool user = matches(match.users, caller.user);
        const bool role = matches(match.roles, caller.role);
        if (!matches(match.applications, caller.application)) {
            continue;
        }
        if (user && role) {
            return {policy, certain};
        }
        if ((user || caller.user.empty()) && (role || caller.role.empty())) {
            certain = false;
        }
    }
    return {last_resort_, certain};
}

}  // namespace firn::proxy::policy
