#include <algorithm>
#include <cctype>
#include <set>

#include "advisor/report/render.hpp"

namespace firn::advisor {
namespace {

/// Any other name could be read as a pattern or a list, or end a string in YAML.
bool can_be_matched(const std::string& role) {
    constexpr std::size_t longest = 100;
    return !role.empty() && role.size() <= longest && printable(role) == role &&
           role.find_first_of("*?[,\"\\\n") == std::string::npos;
}

/// Safe as a file's name, and not yet one of `files`.
std::string team_name_for(const std::string& role, const std::map<std::string, std::string>& files) {
    std::string name = to_lower(role);
    std::ranges::replace_if(
        name, [](unsigned char c) { return isascii(c) != 0 && std::isalnum(c) == 0 && c != '-'; }, '_');
    while (files.contains(name + ".yaml")) {
        name += "_role";
    }
    return name;
}

std::string policy_for(const Analysis& analysis, const HotSpot& team, const std::string& name,
                       std::size_t priority) {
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
        {format::amount(team.credits), format::percent(team.rewritable_credits / team.credits), name,
         std::to_string(priority), team.name, writes ? "true" : "false",
         join(std::vector(rules.begin(), rules.end()))});
}

}  // namespace

std::map<std::string, std::string> starter_policies(const Analysis& analysis) {
    constexpr std::size_t most_teams = 20;
    std::map<std::string, std::string> files{
        {"default.yaml", "# Everyone whom no other file matches.\nteam: default\nmode: observe\n"}};
    for (const HotSpot& team : analysis.teams) {
        if (team.rewritable_credits > 0 && can_be_matched(team.name) && files.size() <= most_teams) {
            const std::string name = team_name_for(team.name, files);
            files.emplace(name + ".yaml", policy_for(analysis, team, name, 10 * files.size()));
        }
    }
    return files;
}

}  // namespace firn::advisor
