#include <algorithm>
#include <cctype>
#include <set>

#include "advisor/report/render.hpp"

namespace firn::advisor {
namespace {

/// Any other name could be read as a pattern, as YAML or as a path.
bool is_plain_role(const std::string& name) {
    constexpr std::size_t longest = 100;
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
    return !name.empty() && name.size() <= longest && std::ranges::all_of(name, is_plain);
}

std::string policy_for(const Analysis& analysis, const HotSpot& team, std::size_t priority) {
    std::set<std::string> rules;
    bool writes = false;
    for (const Run& run : analysis.workload->runs) {
        const Facts& facts = run.job->facts;
        if (!facts.rules.empty() && *run.team == team.name) {
            rules.insert(facts.rules.begin(), facts.rules.end());
            writes |= run.job->target != nullptr;
        }
    }
    return fill(
        R"(# This role spends about {} credits a month, {} of it on statements that these rules would change.
team: "{}"
priority: {}
match:
  roles: ["{}"]
mode: observe  # When the log looks right, move on to shadow and then auto.
writes: {}
rules: [{}]
)",
        {format::amount(team.credits), format::percent(team.rewritable_credits / team.credits),
         to_lower(team.name), std::to_string(priority), team.name, writes ? "true" : "false",
         join(std::vector(rules.begin(), rules.end()))});
}

}  // namespace

std::map<std::string, std::string> starter_policies(const Analysis& analysis) {
    constexpr std::size_t most_teams = 20;
    std::map<std::string, std::string> files{
        {"default.yaml", "# Everyone whom no other file matches.\nteam: default\nmode: observe\n"}};
    for (const HotSpot& team : analysis.teams) {
        if (team.rewritable_credits > 0 && is_plain_role(team.name) && files.size() <= most_teams) {
            files.emplace(to_lower(team.name) + ".yaml", policy_for(analysis, team, 10 * files.size()));
        }
    }
    return files;
}

}  // namespace firn::advisor
