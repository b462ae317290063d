// firn profile
#include <filesystem>
#include <iostream>
#include <memory>

#include "cli/analyze/fetch.hpp"
#include "cli/analyze/json.hpp"
#include "cli/commands.hpp"
#include "proxy/base/text.hpp"

namespace firn::cli {
namespace {

using namespace advisor;

struct Arguments {
    std::string source;
    ServiceLoginFlags login;
    bool json = false;
};

bool is_query_id(std::string_view text) {
    constexpr std::size_t uuid_length = 36;
    return text.size() == uuid_length && text.find_first_not_of("0123456789abcdefABCDEF-") == text.npos;
}

int run(const Arguments& arguments) {
    std::vector<Operator> operators;
    BadRows bad_rows;
    const auto add = [&](const Row& row) { operators.push_back(to_operator(row)); };
    const RowReader reader{.columns = operator_columns, .on_row = add};
    if (is_query_id(arguments.source)) {
        const std::string id = proxy::sql_string(arguments.source);
        fetch_rows(arguments.login, "SELECT * FROM TABLE(GET_QUERY_OPERATOR_STATS(" + id + "))", reader,
                   bad_rows);
    } else if (arguments.source != "-" && !std::filesystem::exists(arguments.source)) {
        throw std::invalid_argument(arguments.source + " is neither a file nor a query id of 36 characters");
    } else {
        read_rows(arguments.source, reader, bad_rows);
    }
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
        .flags = arguments->login.with_upstream_after({
            {"source", "A query id, which needs the service login; or an export of GET_QUERY_OPERATOR_STATS",
             &arguments->source, true},
            {"--json", "Print JSON instead", &arguments->json},
        }),
        .run = [arguments] { return run(*arguments); },
        .notes =
            "Examples:\n"
            "  firn profile operator-stats.csv\n"
            "  firn profile 01b2c3d4-0000-1234-0000-00000000abcd --config /etc/firn/firn.yaml",
    };
}

}  // namespace firn::cli
