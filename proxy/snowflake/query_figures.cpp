#include "proxy/snowflake/query_figures.hpp"

#include <algorithm>
#include <array>

#include "proxy/base/text.hpp"
#include "proxy/snowflake/session.hpp"

namespace firn::proxy::snowflake {
namespace {

constexpr auto final_statuses = std::to_array<std::string_view>(
    {"SUCCESS", "FAILED_WITH_ERROR", "FAILED_WITH_INCIDENT", "ABORTED", "DISCONNECTED"});

/// Bounded, so that sums of figures cannot overflow.
std::int64_t figure(json::Value value) {
    return std::clamp<std::int64_t>(value.integer(), 0, std::int64_t{1} << 56);
}

}  // namespace

std::string query_figures_path(std::string_view query_id) {
    return std::string("/monitoring/queries/").append(query_id);
}

net::Request query_figures_request(std::string_view query_id, std::string_view authorization) {
    net::Request request;
    request.method = "GET";
    request.target = query_figures_path(query_id);
    request.headers.add("Authorization", authorization);
    request.headers.add("Accept", "application/json");
    request.headers.add("User-Agent", "firn");
    return request;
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
    figures.has_ended = contains(final_statuses, query["status"].string());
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
