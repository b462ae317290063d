// firn quarantine: lists the rewrites that are held back since they did not compile, and releases them.
#include <iostream>

#include "advisor/text/columns.hpp"
#include "advisor/text/format.hpp"
#include "cli/commands.hpp"
#include "proxy/base/log.hpp"
#include "proxy/base/units.hpp"
#include "proxy/ledger/location.hpp"

namespace firn::cli {
namespace {

using namespace proxy;
using ledger::Quarantined;

struct Flags {
    std::string state;
    std::string action = "list";
    std::string shape;
    std::string team;
    bool json = false;
};

std::vector<Quarantined> selected(const Flags& flags) {
    const auto store = ledger::Location(flags.state).open(ledger::Access::read_only);
    std::vector<Quarantined> entries = store->quarantined(0, std::numeric_limits<std::int64_t>::max());
    std::erase_if(entries, [&](const Quarantined& entry) {
        return entry.is_lifted() || (!flags.shape.empty() && entry.shape != flags.shape) ||
               (!flags.team.empty() && entry.team != flags.team);
    });
    return entries;
}

void print(const std::vector<Quarantined>& entries, bool as_json) {
    std::vector<std::vector<std::string>> rows = {{"shape", "team", "code", "since"}};
    for (const Quarantined& entry : entries) {
        const std::string since = format_time(entry.since);
        if (as_json) {
            json::Object fields;
            fields.string("shape", entry.shape).string("team", entry.team);
            std::cout << fields.string("code", entry.error_code).string("since", since).text() << '\n';
        }
        rows.push_back({entry.shape, advisor::printable(entry.team), entry.error_code, since});
    }
    if (!as_json) {
        std::cout << (entries.empty() ? "none in quarantine\n" : advisor::in_columns("llll", rows));
    }
}

int lift(const Flags& flags) {
    if (flags.shape.empty() && flags.team.empty()) {
        throw std::invalid_argument("lift needs a shape or --team");
    }
    const std::vector<Quarantined> found = selected(flags);
    if (found.empty()) {
        std::cerr << "firn: nothing was changed: no such rewrite is in quarantine for a compile error\n";
        return 1;
    }
    ledger::Batch batch;
    for (const Quarantined& entry : found) {
        batch.quarantined.push_back(entry.lifted());
    }
    ledger::Location(flags.state).open(ledger::Access::read_write)->write(batch, unix_millis());
    print(found, flags.json);
    if (!flags.json) {
        std::cout << "lifted: running proxies follow within a second\n";
    }
    return 0;
}

int run(const Flags& flags) {
    if (flags.action == "lift") {
        return lift(flags);
    }
    if (flags.action != "list") {
        throw std::invalid_argument("expected list or lift, not '" + flags.action + "'");
    }
    print(selected(flags), flags.json);
    return 0;
}

}  // namespace

Command quarantine_command() {
    const auto flags = std::make_shared<Flags>();
    return {
        "quarantine",
        "List the rewrites that did not compile, or let firn try them again",
        {
            {"action", "list or lift", &flags->action},
            {"shape", "Only this shape, in every database and schema", &flags->shape},
            {"--state DIR|URL", ledger::state_help, &flags->state, true},
            {"--team NAME", "Only this team's", &flags->team},
            {"--json", "Print one JSON object a line", &flags->json},
        },
        [flags] { return run(*flags); },
        "Lift a quarantine once its cause is gone, such as a stale catalog. A rewrite that still does not "
        "compile goes back into quarantine.\n"
        "One that changed a result in a trial is not listed here: see 'firn verdicts --status mismatch'.\n\n"
        "Examples:\n"
        "  firn quarantine --state /var/lib/firn\n"
        "  firn quarantine lift --team finance --state /var/lib/firn",
    };
}

}  // namespace firn::cli
