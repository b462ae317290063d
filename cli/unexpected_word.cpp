#include "cli/unexpected_word.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "proxy/base/nearest_word.hpp"
#include "proxy/base/text.hpp"

namespace firn::cli {
namespace {

using Names = std::vector<std::string_view>;

Names command_names(const CLI::App& app) {
    Names names;
    for (const CLI::App* command : app.get_subcommands([](const CLI::App*) { return true; })) {
        names.push_back(command->get_name());
    }
    return names;
}

Names flag_names(const CLI::App& app) {
    Names names;
    for (const CLI::Option* option : app.get_options()) {
        names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
    }
    return names;
}

/// `-` and `-1` are values.
bool looks_like_a_flag(const std::string& word) {
    return word.starts_with("--") ||
           (word.starts_with('-') && std::isalpha(static_cast<unsigned char>(word[1])) != 0);
}

/// Empty if no name is close.
std::string guess(std::string_view word, const Names& names, std::string_view prefix) {
    const std::string_view nearest = proxy::nearest_word(word, names);
    if (!proxy::are_alike(word, nearest)) {
        return "";
    }
    return proxy::concatenate({"; did you mean ", prefix, nearest, "?"});
}

}  // namespace

std::optional<std::string> describe_unexpected_word(const CLI::App& app) {
    const std::vector<std::string> words = app.remaining();
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (words.empty()) {
        return chosen.empty() ? std::nullopt : describe_unexpected_word(*chosen.front());
    }
    const Names commands = command_names(app);
    if (!commands.empty() && !words.front().starts_with('-')) {
        return "Unknown command " + words.front() + guess(words.front(), commands, "");
    }
    const auto flag = std::ranges::find_if(words, looks_like_a_flag);
    if (flag == words.end()) {
        return std::nullopt;
    }
    const std::string written = flag->substr(0, flag->find_first_of("= "));
    const std::string name = written.substr(written.starts_with("--") ? 2 : 1);
    std::string advice = guess(name, flag_names(app), "--");
    if (advice.empty() && app.get_parent() == nullptr) {
        advice = "\nFlags go after the command, as in: firn serve --config FILE";
    }
    return "Unknown flag " + written + advice;
}

}  // namespace firn::cli
