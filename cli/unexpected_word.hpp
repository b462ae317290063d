// Names the word of a command line that CLI11 could not place, and guesses what was meant.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

namespace firn::cli {

/// For an `app` whose parse ended in an ExtrasError. That error lists the words backwards, and a
/// mistyped flag's value among them. Unset if the word is neither a command nor a flag.
std::optional<std::string> describe_unexpected_word(const CLI::App& app);

}  // namespace firn::cli
