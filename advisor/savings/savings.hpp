// What firn has saved and what it has declined, ready to be shown. All credits are estimates.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "advisor/html/charts.hpp"

namespace firn::advisor::savings {

struct Figures {
    std::int64_t runs = 0;
    std::int64_t applied = 0;
    double saved = 0;
    double forgone = 0;  ///< What proven changes would have saved where they were not applied.
    double spent = 0;    ///< On trials.

    double net() const { return saved - spent; }
};

/// A day, team, dashboard or rule.
struct Group {
    std::string name;
    Figures figures;
};

struct Cost {
    std::int64_t execution_ms = 0;
    std::int64_t bytes_scanned = 0;
    std::int64_t bytes_spilled = 0;
};

/// One change to one shape, and its verdict.
struct Shape {
    std::string key;
    std::string team;
    std::string database;
    std::string schema;
    std::string shape;
    std::string change;  ///< The rules, or the two sizes.
    std::string source;  ///< The dashboard or model that runs it most.
    std::string diff;

    std::string verdict;
    std::string by_operator;
    std::int64_t suspended_until = 0;  ///< In Unix milliseconds. 0 unless it is proven and yet held back.
    std::string reason;
    std::string explanation;
    std::int64_t trials = 0;
    std::vector<std::string> trial_query_ids;
    std::optional<html::Interval> ratio;
    Cost before;
    Cost after;
    Figures figures;
};

struct Decline {
    std::string by;  ///< A rule, "proxy" or "trials".
    std::string code;
    std::string explanation;
    std::int64_t count = 0;  ///< Statements, or shapes for the trials.
};

/// Days are in order and have no gaps. The other lists begin with what matters most.
struct Savings {
    std::int64_t made_at = 0;
    double credit_price = 0;
    std::int64_t statements = 0;
    std::int64_t rewritten = 0;
    Figures total;
    std::vector<Group> days;
    std::vector<Group> teams;
    std::vector<Group> sources;
    std::vector<Group> rules;
    std::vector<Shape> shapes;
    std::vector<Decline> declines;
    std::int64_t statements_behind_declines = 0;
    std::string subtitle = "estimated by firn from trials on your own data";
};

/// A ledger can hold ten times as many, and the serving proxy makes this page.
constexpr std::size_t most_shapes_on_a_page = 10'025;
std::string to_html(const Savings& savings);
/// One row for each shape.
std::string to_csv(const Savings& savings);
/// In milliseconds below a second.
std::string time_taken(double milliseconds);
/// Such as "0.48 (0.41 to 0.55)". Empty without an interval.
std::string ratio_text(const std::optional<html::Interval>& ratio);

}  // namespace firn::advisor::savings
