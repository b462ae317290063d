// How a subcommand describes itself. Only main.cpp includes CLI11, which is slow to compile.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace firn::cli {

struct Flag {
    std::string name;  ///< "--catalog", or a bare word for a positional argument.
    std::string help;
    /// Where the value goes. What is there already is the default.
    std::variant<bool*, int*, double*, std::string*, std::vector<std::string>*> value;
    bool required = false;
};

struct Command {
    std::string name;
    std::string summary;
    std::vector<Flag> flags;
    /// Returns the exit status. It owns what `flags` point to. An exception is printed, with status 2.
    std::function<int()> run;
    std::vector<Command> subcommands;
};

}  // namespace firn::cli
