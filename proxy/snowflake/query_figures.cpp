#include "proxy/snowflake/query_figures.hpp"

#include <algorithm>

#include "proxy/snowflake/session.hpp"

namespace firn::proxy::snowflake {
namespace {

/// Bounded, so that sums of figures cannot overflow.
std::int64_t figure(json::Value value) {
    return std::clamp<std::int64_t>(value.integer(), 0, std::int64_t{1} << 56);
}

}  // namespace

std::string query_figures_path(std::string_view query_id) {
    return std::string("/monitoring/queries/").append(query_id);
}

std::optional<QueryFigures> read_query_figures(const std::string& reply) {
    const json::Document document(reply);
    const std::vector<json::Value> queries = document["data"]["queries"].items();
    if (!document["success"].is_true() || queries.empty()) {
        return std::nullopt;
    }
    const json::Value query = queries.front();
    const json::Value stats = query["stats"];
    QueryFigures figures;
    figures.succeeded = query["status"].string() == "SUCCESS";
    figures.warehouse = name_from(query["warehouseName"]);
    figures.size = parse_size(query["warehouseExternalSize"].string());
    if (stats["xpExecTime"].exists()) {
        figures.execution_ms = figure(stats["xpExecTime"]);
    }
    figures.scanned_bytes = figure(stats["scanBytes"]);
    figures.spilled_bytes = figure(stats["ioLocalTempWriteBytes"]) + figure(stats["ioRemoteTempWriteBytes"]);
    figures.produced_rows = figure(stats["producedRows"]);
    return figures;
}

}  // namespace firn::proxy::snowflake
