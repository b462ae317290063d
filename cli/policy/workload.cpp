#include "cli/policy/workload.hpp"

#include "advisor/attribution.hpp"
#include "advisor/input/history.hpp"
#include "advisor/input/lines.hpp"
#include "proxy/base/text.hpp"
#include "proxy/ledger/records.hpp"

namespace firn::cli {
namespace {

using proxy::ledger::Decision;
using Visitor = std::function<void(const RecordedStatement&)>;

RecordedStatement from_log(const Decision& decision) {
    const auto& context = decision.context;
    RecordedStatement statement;
    statement.query_id = decision.query_id;
    statement.caller = {context.user, context.role, context.application, context.warehouse};
    if (decision.has_query_tag) {
        statement.caller.query_tag.reset();  // The log never holds it.
    }
    statement.subject = {decision.shape, decision.kind, decision.tables, decision.source.tool,
                         decision.source.id};
    if (!decision.shape.empty()) {
        std::vector<std::string> rules = decision.rules;
        rules.insert(rules.end(), decision.observed_rules.begin(), decision.observed_rules.end());
        statement.rules = std::move(rules);
    }
    statement.opts_out = decision.reason == "opted_out";
    return statement;
}

RecordedStatement from_history(const advisor::Record& record) {
    Options options;
    options.database = record.database;
    options.schema = record.schema;
    const Outline found = outline(record.text);
    options.keep_reading_relations = found.kind != StatementKind::query;
    Result result = rewrite(record.text, options);
    const advisor::Attribution source = advisor::attribute(found.comments, record.query_tag, "");

    RecordedStatement statement;
    statement.query_id = record.query_id;
    statement.caller = {std::string(record.user), std::string(record.team), std::string(record.application),
                        std::string(record.warehouse), std::string(record.query_tag)};
    statement.subject = {result.shape, std::string(to_string(found.kind)), result.relations_read, source.tool,
                         source.id};
    statement.rules = std::move(result.rules);
    statement.opts_out = std::ranges::any_of(found.comments, [](std::string_view text) {
        return proxy::equals_ignoring_case(proxy::trim(text), "firn:off");
    });
    return statement;
}

/// A log that was cut from a longer one may start with half a line.
bool is_statement_log(const std::string& path) {
    advisor::Lines lines(path);
    for (auto line = lines.next(); line && lines.number() <= 100; line = lines.next()) {
        if (proxy::ledger::decision_from_log(std::string(*line))) {
            return true;
        }
    }
    return false;
}

std::size_t read_log(const std::string& path, const Visitor& visit) {
    std::size_t unread = 0;
    advisor::Lines lines(path);
    while (const std::optional<std::string_view> line = lines.next()) {
        if (const std::optional<Decision> decision = proxy::ledger::decision_from_log(std::string(*line))) {
            visit(from_log(*decision));
        } else if (!proxy::trim(*line).empty()) {
            ++unread;
        }
    }
    return unread;
}

}  // namespace

std::size_t read_workload(const std::string& path, const Visitor& visit) {
    if (path == "-") {
        throw std::invalid_argument("--workload must be a file");
    }
    if (is_statement_log(path)) {
        return read_log(path, visit);
    }
    advisor::RowReader reader;
    reader.columns = advisor::column_names;
    reader.on_row = [&](const advisor::Row& row) { visit(from_history(advisor::to_record(row, ""))); };
    reader.on_progress = [](double) {};
    advisor::BadRows bad_rows;
    advisor::read_rows(path, reader, bad_rows);
    return bad_rows.count;
}

}  // namespace firn::cli
