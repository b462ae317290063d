#include "advisor/profile/profile.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "advisor/input/values.hpp"
#include "advisor/text/columns.hpp"
#include "advisor/text/format.hpp"
#include "advisor/text/json.hpp"

namespace firn::advisor {
namespace {

std::string_view cell(const Row& row, std::string_view column) {
    return row.values[std::ranges::find(operator_columns, column) - std::begin(operator_columns)].value_or(
        "");
}

/// A cell that is empty or holds a JSON object.
class ObjectCell {
public:
    ObjectCell(const Row& row, std::string_view column) : document_(cell(row, column)) {
        if (!cell(row, column).empty() && !document_.root().is_object()) {
            throw InputError(fill("{} is not a JSON object", {column}));
        }
    }

    json::Value operator[](std::string_view key) const { return document_.root().first(key); }

private:
    json::Document document_;
};

/// The number, or the first in a list such as `[ 3, 8 ]`.
std::optional<std::int64_t> first_id(std::string_view text) {
    constexpr std::string_view digits = "0123456789";
    constexpr std::size_t most_digits = 9;
    text.remove_prefix(std::min(text.find_first_of(digits), text.size()));
    const auto id = parse_number(text.substr(0, std::min(text.find_first_not_of(digits), most_digits)));
    return id ? std::optional(static_cast<std::int64_t>(*id)) : std::nullopt;
}

void add_remarks(Operator& one) {
    constexpr double many_rows = 1e6;
    constexpr double many_partitions = 1000;
    constexpr double explosion = 10;
    if (one.remote_spill > 0) {
        one.remarks.emplace_back(
            "It spills to remote storage: use a larger warehouse, or give it less data.");
    } else if (one.local_spill > 0) {
        one.remarks.emplace_back("It spills to local disk.");
    }
    if (one.partitions_total >= many_partitions && one.partitions_scanned > one.partitions_total / 2) {
        one.remarks.push_back(
            fill("It reads {} of the table. If the query is selective, filter on the column that "
                 "the table is ordered by, or cluster it.",
                 {format::percent(one.partitions_scanned / one.partitions_total)}));
    }
    const double growth = one.output_rows.value_or(0) / std::max(one.input_rows.value_or(0), 1.0);
    if (one.type.ends_with("Join") && one.input_rows && one.output_rows >= many_rows && growth >= explosion) {
        one.remarks.push_back(
            fill("It gives {} times as many rows as it takes: look for a missing join condition, "
                 "or for duplicate keys.",
                 {format::count(growth)}));
    }
}

std::string name_of(const Operator& one, bool with_step) {
    return fill("{} [{}{}]{}{}", {one.type, with_step ? std::to_string(one.step) + ":" : "",
                                  std::to_string(one.id), one.detail.empty() ? "" : " ", one.detail});
}

std::vector<std::string> row_of(const Operator& one, const std::string& name) {
    const auto rows = [](std::optional<double> count) { return count ? format::count(*count) : ""; };
    const auto bytes = [](double count) { return count > 0 ? format::bytes(count) : ""; };
    const std::string partitions =
        fill("{} of {}", {format::count(one.partitions_scanned), format::count(one.partitions_total)});
    return {format::percent(one.time_share),
            name,
            rows(one.input_rows),
            rows(one.output_rows),
            bytes(one.local_spill),
            bytes(one.remote_spill),
            one.partitions_total > 0 ? partitions : ""};
}

/// Snowflake numbers an operator after its first parent, so the order of ids is the order of the tree.
std::string plan(std::vector<Operator> operators, bool with_step) {
    constexpr std::size_t deepest_indent = 24;
    std::ranges::sort(operators, {}, [](const Operator& one) { return std::pair(one.step, one.id); });
    std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> depths;
    std::vector<std::vector<std::string>> rows{
        {"Time", "Operator", "Rows in", "Rows out", "Local spill", "Remote spill", "Partitions"}};
    for (const Operator& one : operators) {
        const std::size_t depth =
            one.parent ? std::min(depths[{one.step, *one.parent}] + 1, deepest_indent) : 0;
        depths[{one.step, one.id}] = depth;
        rows.push_back(row_of(one, std::string(depth, ' ') + name_of(one, with_step)));
    }
    return in_columns("rlrrrrr", rows);
}

}  // namespace

Operator to_operator(const Row& row) {
    const auto id = first_id(cell(row, "OPERATOR_ID"));
    if (!id || cell(row, "OPERATOR_TYPE").empty()) {
        throw InputError("it has no OPERATOR_ID or no OPERATOR_TYPE");
    }
    const ObjectCell statistics(row, "OPERATOR_STATISTICS");
    const ObjectCell attributes(row, "OPERATOR_ATTRIBUTES");
    const ObjectCell times(row, "EXECUTION_TIME_BREAKDOWN");
    const auto number = [](json::Value value) { return parse_number(value.shown()).value_or(0); };
    const auto parent = first_id(cell(row, "PARENT_OPERATORS"));
    return {
        .query_id = std::string(cell(row, "QUERY_ID")),
        .step = first_id(cell(row, "STEP_ID")).value_or(1),
        .id = *id,
        .parent = parent ? parent : first_id(cell(row, "PARENT_OPERATOR_ID")),
        .type = std::string(cell(row, "OPERATOR_TYPE")),
        .detail = attributes[attributes["table_name"].exists() ? "table_name" : "join_type"].shown(),
        .time_share = number(times["overall_percentage"]),
        .input_rows = parse_number(statistics["input_rows"].shown()),
        .output_rows = parse_number(statistics["output_rows"].shown()),
        .local_spill = number(statistics["spilling"].first("bytes_spilled_local_storage")),
        .remote_spill = number(statistics["spilling"].first("bytes_spilled_remote_storage")),
        .partitions_scanned = number(statistics["pruning"].first("partitions_scanned")),
        .partitions_total = number(statistics["pruning"].first("partitions_total")),
    };
}

std::vector<Operator> profile(std::vector<Operator> operators) {
    if (operators.empty()) {
        throw InputError("there are no operators: Snowflake keeps them for 14 days, for finished queries");
    }
    // Despite its name, overall_percentage is usually a share of 1.
    const bool is_in_percent =
        std::ranges::any_of(operators, [](auto& one) { return one.time_share > 1.01; });
    for (Operator& one : operators) {
        if (one.query_id != operators.front().query_id) {
            throw InputError("the operators are of more than one query: export them for one QUERY_ID");
        }
        one.time_share /= is_in_percent ? 100 : 1;
        add_remarks(one);
    }
    std::set<std::pair<std::int64_t, std::int64_t>> seen;
    std::erase_if(operators, [&](const Operator& one) { return !seen.emplace(one.step, one.id).second; });
    std::ranges::stable_sort(operators, std::greater(), &Operator::time_share);
    return operators;
}

std::string terminal_profile(const std::vector<Operator>& operators) {
    constexpr std::size_t most_hot = 5;
    constexpr double least_hot_share = 0.05;
    const bool with_step =
        std::ranges::any_of(operators, [&](auto& one) { return one.step != operators[0].step; });
    std::string text = fill("Query {}: {}\n\nHot operators\n",
                            {operators.front().query_id, format::count(operators.size(), "operator")});
    const bool has_times = operators.front().time_share > 0;
    if (!has_times) {
        text += "  Unknown: no operator has a share of the time in EXECUTION_TIME_BREAKDOWN.\n";
    }
    for (std::size_t i = 0; i < operators.size(); ++i) {
        const Operator& one = operators[i];
        if ((i == 0 && has_times) || (i < most_hot && one.time_share >= least_hot_share) ||
            !one.remarks.empty()) {
            text +=
                fill("  {}: {} of the time\n", {name_of(one, with_step), format::percent(one.time_share)});
            text += wrapped(join(one.remarks, " "), "    ");
        }
    }
    return printable(text + "\nPlan\n" + plan(operators, with_step));
}

}  // namespace firn::advisor
