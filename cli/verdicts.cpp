// firn verdicts: lists what trials have found, and lets an operator overrule it.
#include <iostream>

#include "advisor/text/columns.hpp"
#include "advisor/text/format.hpp"
#include "cli/commands.hpp"
#include "proxy/base/text.hpp"
#include "proxy/ledger/location.hpp"
#include "proxy/shadow/judge.hpp"
#include "proxy/shadow/report.hpp"

namespace firn::cli {
namespace {

using namespace proxy;
using advisor::savings::Shape;
using ledger::Verdict;

constexpr std::size_t key_digits_shown = 12;
constexpr std::size_t fewest_key_digits = 6;
constexpr std::array<std::string_view, 4> changing_actions = {"pin", "block", "release", "reset"};
constexpr std::string_view suspended = "suspended";

struct Flags {
    std::string state;
    std::string action = "list";
    std::string key;
    std::string team;
    std::string status;
    bool json = false;
};

void check_status(const std::string& status) {
    std::vector<std::string_view> statuses(ledger::status_names.begin(), ledger::status_names.end());
    statuses.push_back(to_string(Verdict::Override::pinned));
    statuses.push_back(to_string(Verdict::Override::blocked));
    statuses.push_back(suspended);
    if (!status.empty() && !contains(statuses, status)) {
        throw std::invalid_argument("--status must be one of " + join(statuses, ", "));
    }
}

bool has_status(const Verdict& verdict, const std::string& status) {
    return status == to_string(verdict.status) || status == to_string(verdict.by_operator) ||
           (status == suspended && shadow::is_suspended(verdict));
}

std::vector<Shape> selected(const Flags& flags) {
    check_status(flags.status);
    const std::string key = to_lower(flags.key);
    const auto store = ledger::Location(flags.state).open(ledger::Access::read_only);
    std::vector<Verdict> verdicts;
    store->verdicts().each([&](Verdict& verdict) {
        shadow::age(verdict, unix_millis());
        const ledger::Subject& subject = verdict.subject;
        if ((subject.key.starts_with(key) || subject.shape == key) &&
            (flags.team.empty() || subject.team == flags.team) &&
            (flags.status.empty() || has_status(verdict, flags.status))) {
            verdicts.push_back(std::move(verdict));
        }
    });
    std::ranges::sort(verdicts, {}, [](const Verdict& verdict) {
        return std::tie(verdict.subject.team, verdict.status, verdict.subject.key);
    });
    std::vector<Shape> shapes;
    std::ranges::transform(verdicts, std::back_inserter(shapes), shadow::shape_of);
    if (flags.json) {
        shadow::add_diffs(shapes, *store);
    }
    return shapes;
}

std::string state_of(const Shape& shape) {
    return shape.verdict + (shape.suspended_until == 0 ? "" : ", suspended") +
           (shape.by_operator.empty() ? "" : ", " + shape.by_operator);
}

void print(const std::vector<Shape>& shapes, bool as_json) {
    std::vector<std::vector<std::string>> rows = {
        {"key", "team", "shape", "verdict", "trials", "cost ratio", "change", "why"}};
    for (const Shape& shape : shapes) {
        if (as_json) {
            std::cout << shadow::shape_fields(shape).text() << '\n';
        }
        rows.push_back({shape.key.substr(0, key_digits_shown), advisor::printable(shape.team), shape.shape,
                        state_of(shape), std::to_string(shape.trials),
                        advisor::savings::ratio_text(shape.ratio), shape.change, shape.reason});
    }
    if (!as_json) {
        std::cout << (shapes.empty() ? "no verdicts\n" : advisor::in_columns("llllrlll", rows));
    }
}

void act(const std::string& action, Verdict& verdict) {
    shadow::age(verdict, unix_millis());
    if (action == "reset") {
        shadow::reset(verdict);
    } else if (action == "release" && verdict.by_operator == Verdict::Override::none) {
        shadow::lift_suspension(verdict);
    } else if (action == "release") {
        verdict.by_operator = Verdict::Override::none;
    } else if (action == "block") {
        verdict.by_operator = Verdict::Override::blocked;
    } else if (verdict.status == Verdict::Status::mismatch) {
        throw std::runtime_error("this rewrite changed a result in a trial; reset it before pinning it");
    } else {
        verdict.by_operator = Verdict::Override::pinned;
    }
}

int run(const Flags& flags) {
    if (flags.action == "list") {
        print(selected(flags), flags.json);
        return 0;
    }
    if (!contains(changing_actions, flags.action)) {
        throw std::invalid_argument("expected list, pin, block, release or reset, not '" + flags.action +
                                    "'");
    }
    if (flags.key.size() < fewest_key_digits) {
        throw std::invalid_argument(flags.action + " needs a shape, or at least six digits of a key");
    }
    const std::vector<Shape> found = selected(flags);
    if (found.empty()) {
        std::cerr << "firn: nothing was changed: no verdict matches " << flags.key
                  << ". A rewrite gets one when it first runs in mode shadow or auto. To stop a rewrite "
                     "without one, list its shape under the policy's `except`, or run `firn pause`\n";
        return 1;
    }
    if (found.size() > 1) {
        print(found, flags.json);
        std::cerr << "firn: nothing was changed: " << flags.key
                  << " matches several verdicts: name one by its key\n";
        return 1;
    }
    const auto store = ledger::Location(flags.state).open(ledger::Access::read_write);
    const auto change = [&](Verdict& verdict) { act(flags.action, verdict); };
    const Verdict changed = store->verdicts().update(found.front().key, change);
    print({shadow::shape_of(changed)}, flags.json);
    if (flags.action == "block" && changed.subject.is_hint()) {
        std::cerr << "firn: a block does not stop routing at login, which only the policy decides\n";
    }
    return 0;
}

}  // namespace

Command verdicts_command() {
    const auto flags = std::make_shared<Flags>();
    return {
        "verdicts",
        "List, pin, block, release or reset the verdicts of shadow trials",
        {
            {"action", "list, pin, block, release or reset", &flags->action},
            {"key", "The start of a verdict's key, or a shape", &flags->key},
            {"--state DIR|URL", ledger::state_help, &flags->state, true},
            {"--team NAME", "Only this team's", &flags->team},
            {"--status VERDICT",
             "Only those with this verdict, or those that are pinned, blocked or suspended", &flags->status},
            {"--json", "Print one JSON object a line, with the diff", &flags->json},
        },
        [flags] { return run(*flags); },
        "pin has mode auto send a rewrite without proof, and block keeps it from being sent.\n"
        "release undoes either, or else lifts a suspension. reset undoes all, and forgets the evidence.\n\n"
        "Examples:\n"
        "  firn verdicts --state /var/lib/firn --status mismatch\n"
        "  firn verdicts block 3fa9c1 --state /var/lib/firn",
    };
}

}  // namespace firn::cli
