// firn policy check: loads a folder of policies as firn serve would.
#include <iostream>
#include <memory>

#include "cli/commands.hpp"
#include "proxy/policy/loader.hpp"

namespace firn::cli {
namespace {

int check(const std::string& folder) {
    const proxy::policy::Loaded loaded = proxy::policy::load_folder(folder);
    for (const std::string& error : loaded.errors) {
        std::cerr << error << '\n';
    }
    for (const std::string& warning : loaded.warnings) {
        std::cerr << "warning: " << warning << '\n';
    }
    if (!loaded.errors.empty()) {
        return 1;
    }
    for (const proxy::policy::Policy& policy : loaded.policies.policies()) {
        const std::string rank =
            policy.match.is_default() ? "default" : "priority " + std::to_string(policy.priority);
        std::cout << policy.team << ": " << to_string(policy.mode) << ", " << rank << '\n';
    }
    return 0;
}

}  // namespace

Command policy_command() {
    const auto folder = std::make_shared<std::string>();
    const Command check_command = {
        "check",
        "Check a folder of policies; exit with 1 if firn serve would refuse it",
        {{"folder", "Folder of team policies", folder.get(), true}},
        [folder] { return check(*folder); },
    };
    return {"policy", "Work with team policies", {}, nullptr, {check_command}};
}

}  // namespace firn::cli
