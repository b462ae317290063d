// Every subcommand. Each is defined in the file of its name.
#pragma once

#include <vector>

#include "cli/command.hpp"

namespace firn::cli {

Command rewrite_command();

inline std::vector<Command> all_commands() {
    return {
        rewrite_command(),
    };
}

}  // namespace firn::cli
