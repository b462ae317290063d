#include "cli/analyze/json.hpp"

#include "proxy/base/json_writer.hpp"

namespace firn::cli {
namespace {

using namespace advisor;
using proxy::json::Object;

std::string number(std::optional<double> value, int places = 3) {
    return value ? format::decimal(*value, places) : "null";
}

template <typename Entries, typename ToObject>
std::string array(const Entries& entries, ToObject to_object) {
    std::vector<std::string> parts;
    for (const auto& entry : entries) {
        parts.push_back("\n" + to_object(entry).text());
    }
    return "[" + join(parts, ",") + "]";
}

Object finding_object(const RankedFinding& finding) {
    Object object;
    object.string("kind", finding.kind)
        .string("subject", finding.subject)
        .string("summary", finding.summary)
        .raw("monthly_saving_credits", number(finding.saving))
        .raw("monthly_saving_credits_alone", number(finding.saving_alone))
        .string("assumption", finding.assumption)
        .string("effort", to_string(finding.effort))
        .strings("evidence", finding.evidence)
        .string("advice", finding.advice)
        .string("trade_off", finding.trade_off)
        .string("sql", finding.sql);
    if (finding.job != nullptr) {
        object.string("shape", finding.job->shape).string("slowest_query_id", finding.job->slowest_query_id);
    }
    return object;
}

Object spot_object(const HotSpot& spot) {
    return Object()
        .string("name", spot.name)
        .integer("runs", static_cast<std::int64_t>(spot.runs))
        .raw("monthly_credits", number(spot.credits))
        .raw("monthly_rewritable_credits", number(spot.rewritable_credits));
}

Object shape_object(const HotSpot& spot) {
    return spot_object(spot)
        .strings("rules", spot.job->facts.rules)
        .string("sql", spot.job->facts.masked_sql);
}

Object warehouse_object(const Workload& workload, const Warehouse& warehouse) {
    constexpr std::string_view bases[] = {"stated", "inferred", "assumed"};
    return Object()
        .string("name", warehouse.name)
        .raw("credits", number(warehouse.bill.credits, 6))
        .raw("idle_credits", number(warehouse.bill.idle_credits, 6))
        .raw("monthly_credits", number(workload.per_month(warehouse.bill.credits)))
        .integer("auto_suspend_seconds", warehouse.auto_suspend / second)
        .string("auto_suspend_basis", bases[static_cast<int>(warehouse.basis)]);
}

Object skipped_object(const SkippedKind& skipped) {
    return Object().string("kind", skipped.kind).string("missing", skipped.missing);
}

Object operator_object(const Operator& one) {
    return Object()
        .integer("step", one.step)
        .integer("id", one.id)
        .raw("parent", one.parent ? std::to_string(*one.parent) : "null")
        .string("type", one.type)
        .string("detail", one.detail)
        .raw("time_share", number(one.time_share))
        .raw("input_rows", number(one.input_rows, 0))
        .raw("output_rows", number(one.output_rows, 0))
        .raw("local_spill_bytes", number(one.local_spill, 0))
        .raw("remote_spill_bytes", number(one.remote_spill, 0))
        .raw("partitions_scanned", number(one.partitions_scanned, 0))
        .raw("partitions_total", number(one.partitions_total, 0))
        .strings("remarks", one.remarks);
}

}  // namespace

std::string to_json(const Analysis& analysis) {
    constexpr std::size_t most_shapes = 1000;
    const Workload& workload = *analysis.workload;
    const auto shapes = std::span(analysis.shapes).first(std::min(analysis.shapes.size(), most_shapes));
    const auto to_warehouse = [&](const Warehouse* one) { return warehouse_object(workload, *one); };
    Object object;
    object.integer("statements", std::ssize(workload.runs))
        .integer("bad_rows", static_cast<std::int64_t>(analysis.bad_rows.count))
        .string("from", format::date(workload.first_start))
        .string("to", format::date(workload.last_end))
        .raw("days", number(workload.days))
        .raw("credit_price", number(analysis.credit_price))
        .raw("monthly_credits", number(analysis.credits))
        .raw("monthly_idle_credits", number(analysis.idle_credits))
        .raw("monthly_rewritable_credits", number(analysis.rewritable_credits))
        .raw("monthly_saving_credits", number(analysis.saving))
        .raw("findings", array(analysis.findings, finding_object))
        .raw("skipped", array(analysis.skipped, skipped_object))
        .strings("limits", analysis.limits)
        .raw("warehouses", array(analysis.warehouses, to_warehouse))
        .raw("teams", array(analysis.teams, spot_object))
        .raw("origins", array(analysis.origins, spot_object))
        .raw("rules", array(analysis.rules, spot_object))
        .raw("shapes", array(shapes, shape_object));
    return object.text() + "\n";
}

std::string to_json(const std::vector<Operator>& operators) {
    Object object;
    object.string("query_id", operators.front().query_id).raw("operators", array(operators, operator_object));
    return object.text() + "\n";
}

}  // namespace firn::cli
