#include <CLI/CLI.hpp>
#include <iostream>
#include <type_traits>

#include "cli/commands.hpp"

namespace firn::cli {
namespace {

constexpr int usage_or_input_error = 2;

template <typename Value>
CLI::Option* add_flag(CLI::App& app, const Flag& flag, Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
        return app.add_flag(flag.name, value, flag.help);
    } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
        // A named list takes one value each time it is given, so that it cannot swallow a positional.
        return app.add_option(flag.name, value, flag.help)->allow_extra_args(!flag.name.starts_with('-'));
    } else {
        return app.add_option(flag.name, value, flag.help)->capture_default_str();
    }
}

void add_command(CLI::App& parent, const Command& command, const Command*& chosen) {
    CLI::App& app = *parent.add_subcommand(command.name, command.summary);
    for (const Flag& flag : command.flags) {
        auto add = [&](auto* value) { return add_flag(app, flag, *value); };
        std::visit(add, flag.value)->required(flag.required);
    }
    for (const Command& subcommand : command.subcommands) {
        add_command(app, subcommand, chosen);
    }
    if (!command.run) {
        app.require_subcommand(1);
        return;
    }
    // A nested command's callback runs before its parent's.
    app.callback([&chosen, &command] {
        if (chosen == nullptr) {
            chosen = &command;
        }
    });
}

int run(int argc, char** argv) {
    CLI::App app("firn: a proxy that rewrites costly Snowflake SQL without changing a result", "firn");
    app.set_version_flag("--version", "firn " FIRN_VERSION);
    const std::vector<Command> commands = all_commands();
    const Command* chosen = nullptr;
    for (const Command& command : commands) {
        add_command(app, command, chosen);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : usage_or_input_error;
    }
    if (chosen == nullptr) {
        std::cerr << app.help();
        return usage_or_input_error;
    }
    return chosen->run();
}

}  // namespace
}  // namespace firn::cli

int main(int argc, char** argv) {
    try {
        return firn::cli::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "firn: " << error.what() << '\n';
        return firn::cli::usage_or_input_error;
    }
}
