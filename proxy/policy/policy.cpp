#include "proxy/policy/policy.hpp"

#include <fnmatch.h>

#include <firn/rewriter.hpp>

#include "proxy/base/digest.hpp"
#include "proxy/base/text.hpp"
#include "proxy/snowflake/identifier.hpp"

namespace firn::proxy::policy {
namespace {

bool matches(const std::string& pattern, const std::string& name) {
    return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE | FNM_CASEFOLD) == 0;
}

bool allows(const Patterns& patterns, const std::string& name) {
    return patterns.empty() || matches_any(patterns, name);
}

/// What to make of a source, or a part of a table's name, that neither the text nor the session gives.
enum class InDoubt { matches, differs };

bool names_table(const std::string& pattern, const std::string& table, InDoubt in_doubt) {
    const auto fits = [&](const std::string& wanted, const std::string& part) {
        return wanted.empty() || matches(wanted, part) || (part.empty() && in_doubt == InDoubt::matches);
    };
    const std::array<std::string, 3> wanted = snowflake::parts_of(pattern);
    const std::array<std::string, 3> parts = snowflake::parts_of(table);
    // FINANCE.* may mean a database as well as a schema.
    const bool may_be_database = wanted[0].empty() && wanted[2] == "*";
    return std::ranges::equal(wanted, parts, fits) || (may_be_database && fits(wanted[1], parts[0]));
}

bool reads_one_of(const Patterns& patterns, const Subject& subject, InDoubt in_doubt) {
    if (subject.may_read_other_tables && in_doubt == InDoubt::matches) {
        return true;
    }
    for (const std::string& pattern : patterns) {
        for (const std::string& table : subject.tables) {
            if (names_table(pattern, table, in_doubt)) {
                return true;
            }
        }
    }
    return false;
}

bool comes_from(const Selector& selector, const Subject& subject, InDoubt in_doubt) {
    if (subject.may_have_another_source && in_doubt == InDoubt::matches) {
        return true;
    }
    const auto is_listed = [&](const std::string& id) {
        return !id.empty() && matches_any(selector.sources, id);
    };
    const bool from_source =
        selector.sources.empty() || is_listed(subject.source) || is_listed(subject.source_in_full);
    return from_source && allows(selector.tools, subject.tool);
}

bool selects(const Selector& selector, const Subject& subject, InDoubt in_doubt) {
    return comes_from(selector, subject, in_doubt) && allows(selector.shapes, subject.shape) &&
           allows(selector.kinds, subject.kind) &&
           (selector.tables.empty() || reads_one_of(selector.tables, subject, in_doubt));
}

/// Whether the list leaves some names out, which * and ?* do not.
bool is_selective(const Patterns& patterns) {
    return !patterns.empty() && std::ranges::all_of(patterns, [](const std::string& pattern) {
        return pattern.find_first_not_of("*?") != std::string::npos;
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

bool matches_any(const Patterns& patterns, const std::string& name) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, name); });
}

Fit Match::fit(const Caller& caller) const {
    Fit fit;
    const auto test = [&](std::string_view key, const Patterns& patterns, const std::string& name,
                          bool known) {
        if (fit.kind == Fit::Kind::no || allows(patterns, name)) {
            return;
        }
        if (known || fit.kind == Fit::Kind::yes) {
            fit = {known ? Fit::Kind::no : Fit::Kind::unknown, key};
        }
    };
    test("users", users, caller.user, !caller.user.empty());
    test("roles", roles, caller.role, !caller.role.empty());
    test("warehouses", warehouses, caller.warehouse, !caller.warehouse.empty());
    test("applications", applications, caller.application, true);
    test("query_tags", query_tags, caller.query_tag.value_or(""), caller.query_tag.has_value());
    return fit;
}

bool Match::is_default() const {
    return users.empty() && roles.empty() && warehouses.empty() && applications.empty() && query_tags.empty();
}

bool Match::names_people() const {
    return is_selective(users) || is_selective(roles);
}

bool Match::overlaps(const Match& other) const {
    return intersect(users, other.users) && intersect(roles, other.roles) &&
           intersect(warehouses, other.warehouses) && intersect(applications, other.applications) &&
           intersect(query_tags, other.query_tags);
}

std::optional<snowflake::Size> Warehouses::size_of(const std::string& warehouse) const {
    for (const auto& [size, names] : sizes) {
        if (contains(names, warehouse)) {
            return size;
        }
    }
    return std::nullopt;
}

std::string Warehouses::name_of(snowflake::Size size) const {
    const auto found = sizes.find(size);
    return found == sizes.end() ? "" : found->second.front();
}

const SizeRule* Warehouses::rule_for(const Subject& subject) const {
    const auto found = std::ranges::find_if(
        hints, [&](const SizeRule& rule) { return selects(rule.when, subject, InDoubt::differs); });
    return found == hints.end() ? nullptr : &*found;
}

bool Policy::rolled_out_to(const std::string& user) const {
    if (rollout >= 1 || user.empty()) {
        return rollout >= 1;
    }
    constexpr double places = 0x1p32;
    const std::string place = digest(to_upper(team + "/" + user)).substr(0, 8);
    return static_cast<double>(std::stoul(place, nullptr, 16)) / places < rollout;
}

const Selector* Policy::exception_for(const Subject& subject) const {
    const auto found = std::ranges::find_if(
        exceptions, [&](const Selector& one) { return selects(one, subject, InDoubt::matches); });
    return found == exceptions.end() ? nullptr : &*found;
}

bool Policy::needs_trials() const {
    return std::ranges::any_of(
        rules, [](const Rule& rule) { return rule.mode == Mode::shadow || rule.mode == Mode::automatic; });
}

std::string_view Policy::obstacle_to_trials() const {
    if (!shadow || shadow->warehouse.empty() || shadow->roles.empty()) {
        return "no trial runs until 'shadow' has a 'warehouse' and 'roles'";
    }
    if (!intersect(shadow->roles, match.roles)) {
        return "no trial runs until the 'roles' of 'shadow' include one of 'match': a trial takes its "
               "client's role";
    }
    return {};
}

Policy observing_policy() {
    Policy policy;
    for (const RuleInfo& rule : firn::rules()) {
        policy.rules.push_back({rule.name});
    }
    return policy;
}

PolicySet::PolicySet(std::vector<Policy> policies, std::string version)
    : policies_(std::move(policies)), version_(std::move(version)) {
    const auto rank = [](const Policy& policy) {
        return std::pair(!policy.match.is_default(), policy.priority);
    };
    std::ranges::stable_sort(policies_, std::greater(), rank);
}

Choice PolicySet::choose(const Caller& caller) const {
    bool certain = true;
    for (const Policy& policy : policies_) {
        const Fit fit = policy.match.fit(caller);
        if (fit.kind == Fit::Kind::yes) {
            return {policy, certain};
        }
        certain = certain && fit.kind == Fit::Kind::no;
    }
    return {last_resort_, certain};
}

}  // namespace firn::proxy::policy
