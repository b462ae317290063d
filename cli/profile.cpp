// firn profile
#include <iostream>
#include <memory>

#include "cli/analyze/json.hpp"
#include "cli/commands.hpp"

namespace firn::cli {
namespace {

using namespace advisor;

struct Arguments {
    std::string source;
    bool json = false;
};

int run(const Arguments& arguments) {
    std::vector<Operator> operators;
    BadRows bad_rows;
    const auto add = [&](const Row& row) { operators.push_back(to_operator(row)); };
    read_rows(arguments.source, {.columns = operator_columns, .on_row = add}, bad_rows);
    if (bad_rows.count > 0) {
        // With an operator missing, the rest would mislead.
        throw InputError(bad_rows.first_few.front());
    }
    operators = profile(std::move(operators));
    std::cout << (arguments.json ? to_json(operators) : terminal_profile(operators));
    return 0;
}

}  // namespace

Command profile_command() {
    auto arguments = std::make_shared<Arguments>();
    return {
        .name = "profile",
        .summary = "Show one query's hot operators, rows passed, spill and pruning",
        .flags =
            {
                {"source", "An export of SELECT * FROM TABLE(GET_QUERY_OPERATOR_STATS('<query id>'))",
                 &arguments->source, true},
                {"--json", "Print JSON instead", &arguments->json},
            },
        .run = [arguments] { return run(*arguments); },
    };
}

}  // namespace firn::cli
