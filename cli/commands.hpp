// Every subcommand. Each is defined in the file of its name.
#pragma once

#include <vector>

#include "cli/command.hpp"

namespace firn::cli {

Command analyze_command();
Command certs_command();
Command compare_command();
Command doctor_command();
Command explain_command();
Command health_command();
Command pause_command();
Command policy_command();
Command resume_command();
Command profile_command();
Command quarantine_command();
Command report_command();
Command rewrite_command();
Command serve_command();
Command verdicts_command();

inline std::vector<Command> all_commands() {
    return {
        serve_command(),    rewrite_command(),    analyze_command(), profile_command(), explain_command(),
        verdicts_command(), quarantine_command(), report_command(),  compare_command(), doctor_command(),
        policy_command(),   pause_command(),      resume_command(),  certs_command(),   health_command(),
    };
}

}  // namespace firn::cli
