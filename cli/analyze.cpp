// firn analyze
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "advisor/input/history.hpp"
#include "advisor/report/render.hpp"
#include "cli/analyze/fetch.hpp"
#include "cli/analyze/json.hpp"
#include "cli/analyze/ledger.hpp"
#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/flag_values.hpp"

namespace firn::cli {
namespace {

using namespace advisor;
namespace fs = std::filesystem;

struct Arguments {
    std::vector<std::string> files;
    std::string state;
    ServiceLoginFlags login;
    std::string html;
    std::string policies;
    std::string time_format;
    double credit_price = 3;
    int auto_suspend = 600;
    int days = 30;
    bool fetch = false;
    bool json = false;
    bool details = false;
    bool print_query = false;
};

/// Shown only on a terminal, and wiped when the reading ends.
class ProgressBar {
public:
    ~ProgressBar() { std::cerr << (is_shown_ ? "\r\x1b[K" : ""); }

    void show(double share) {
        constexpr std::size_t width = 40;
        if (isatty(STDERR_FILENO) == 0) {
            return;
        }
        std::string bar(static_cast<std::size_t>(share * width), '#');
        bar.resize(width, '.');
        std::cerr << "\rReading [" + bar + "] " + format::count(share * 100) + "%";
        is_shown_ = true;
    }

private:
    bool is_shown_ = false;
};

void add_history(const Arguments& arguments, WorkloadBuilder& builder, BadRows& bad_rows) {
    ProgressBar progress;
    double files_done = 0;
    // A fetched history has firn's own format, whatever a config file says of exports.
    const std::string time_format = arguments.fetch ? "" : arguments.time_format;
    const RowReader reader{
        .columns = column_names,
        .on_row = [&](const Row& row) { builder.add(to_record(row, time_format)); },
        .on_progress = [&](double share) { progress.show((files_done + share) / arguments.files.size()); },
    };
    for (const std::string& file : arguments.files) {
        read_rows(file, reader, bad_rows);
        ++files_done;
    }
    if (arguments.fetch) {
        std::cerr << fill("firn: fetching {} of history\n", {format::count(arguments.days, "day")});
        fetch_rows(arguments.login, history_query(arguments.days), reader, bad_rows);
    }
}

void check(const Arguments& arguments) {
    if (int{!arguments.files.empty()} + int{!arguments.state.empty()} + int{arguments.fetch} != 1) {
        throw std::invalid_argument(
            "give one of: an export of QUERY_HISTORY (--print-query shows how to make it), --fetch, or "
            "--state");
    }
    check_credit_price(arguments.credit_price);
    if (arguments.auto_suspend < 0) {
        throw std::invalid_argument("--auto-suspend must be 0 or more");
    }
    if (arguments.html == "-") {
        throw std::invalid_argument("--html needs a file, since the summary goes to standard output");
    }
    if (!arguments.policies.empty() && fs::exists(arguments.policies) && !fs::is_empty(arguments.policies)) {
        throw std::invalid_argument(arguments.policies + " is not empty: give a new folder for the policies");
    }
    if (!arguments.state.empty()) {
        spare_the_ledger("--html", arguments.html, arguments.state);
    }
    if (!arguments.fetch && arguments.days != Arguments().days) {
        std::cerr << "firn: --days is only for --fetch and --print-query, so all of this history counts\n";
    }
    for (const std::string& file : arguments.files) {
        if (std::error_code absent; fs::equivalent(file, arguments.html, absent)) {
            throw std::invalid_argument("--html would overwrite the export " + file);
        }
    }
    // As after `--html *.csv`.
    const std::string ending = to_lower(fs::path(arguments.html).extension().string());
    if (fs::exists(arguments.html) &&
        (ending == ".csv" || ending == ".tsv" || ending == ".jsonl" || ending == ".gz")) {
        throw std::invalid_argument("--html would overwrite " + arguments.html + ", which may be an export");
    }
}

void write_starter_policies(const fs::path& folder, const Analysis& analysis) {
    fs::create_directories(folder);
    const std::map<std::string, std::string> files = starter_policies(analysis);
    for (const auto& [name, text] : files) {
        write_file(folder / name, text);
    }
    const auto would_gain = [](const HotSpot& team) { return team.rewritable_credits > 0; };
    const auto roles = static_cast<std::size_t>(std::ranges::count_if(analysis.teams, would_gain));
    if (const std::size_t left = roles - (files.size() - 1); left > 0) {
        std::cerr << "firn: left to default.yaml, as beyond the costliest or oddly named: "
                  << format::count(left, "role") << " that a rule would touch\n";
    }
}

int run(const Arguments& arguments) {
    if (arguments.days < 1) {
        throw std::invalid_argument("--days must be 1 or more");
    }
    if (arguments.print_query) {
        std::cout << history_query(arguments.days) << ";\n";
        return 0;
    }
    check(arguments);
    WorkloadBuilder builder;
    BadRows bad_rows;
    add_history(arguments, builder, bad_rows);
    if (!arguments.state.empty()) {
        add_ledger(arguments.state, builder);
    }
    const Workload workload = std::move(builder).finish(arguments.auto_suspend * second);
    if (bad_rows.count > 0) {
        std::cerr << fill("firn: skipped {}; the first is at {}\n",
                          {format::count(bad_rows.count, "bad row"), bad_rows.first_few.front()});
    }
    if (workload.runs.empty()) {
        throw std::runtime_error("the history holds no statements");
    }
    const Analysis analysis = analyze(workload, arguments.credit_price, bad_rows);
    // A reader that stops early, as `head` does, must not cost the files below.
    std::signal(SIGPIPE, SIG_IGN);
    std::cout << (arguments.json ? to_json(analysis) : terminal_summary(analysis, arguments.details));
    if (!std::cout.flush() && errno == EPIPE) {
        std::cout.clear();
    }
    if (!arguments.html.empty()) {
        write_file(arguments.html, html_report(analysis));
    }
    if (!arguments.policies.empty()) {
        write_starter_policies(arguments.policies, analysis);
    }
    return 0;
}

}  // namespace

Command analyze_command() {
    auto arguments = std::make_shared<Arguments>();
    return {
        .name = "analyze",
        .summary = "Find savings in an export of QUERY_HISTORY. It needs no proxy",
        .flags = arguments->login.with_upstream_after({
            {"files", "The export: CSV or JSON Lines, plain or gzip, whole or in parts; - is standard input",
             &arguments->files},
            {.usage = "--state DIR|URL",
             .help = "Read the ledger in this folder or postgresql:// URL instead",
             .value = &arguments->state,
             .unlike_serve = true},
            {"--fetch", "Get the history through the service login instead", &arguments->fetch},
            {"--print-query", "Print the SQL that makes the export, and stop", &arguments->print_query},
            {"--days N", "How many days --fetch and --print-query cover", &arguments->days},
            {"--details", "Print each finding's evidence, trade-off and SQL", &arguments->details},
            {"--json", "Print JSON instead of the summary", &arguments->json},
            {"--html FILE", "Also write the report to this file", &arguments->html},
            {.usage = "--policies DIR",
             .help = "Also write starter policies into this new folder",
             .value = &arguments->policies,
             .unlike_serve = true},
            {"--credit-price DOLLARS", "Dollars for one credit", &arguments->credit_price},
            {"--auto-suspend SECONDS", "For warehouses whose setting the history does not show",
             &arguments->auto_suspend},
            {"--time-format FORMAT", "For unusual timestamps, such as '%m/%d/%Y %H:%M:%S'",
             &arguments->time_format},
        }),
        .run = [arguments] { return run(*arguments); },
        .notes =
            "--state and --policies mean something else to firn serve, so they do not inherit its "
            "settings.\n\n"
            "Example:\n"
            "  firn analyze --print-query     # run this in Snowflake, and download the result as CSV\n"
            "  firn analyze history.csv --html savings.html",
    };
}

}  // namespace firn::cli
