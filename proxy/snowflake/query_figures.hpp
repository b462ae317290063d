// What Snowflake's monitoring endpoint tells of a statement. It is undocumented, so any figure may be absent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "proxy/net/http.hpp"
#include "proxy/snowflake/warehouse_size.hpp"

namespace firn::proxy::snowflake {

struct QueryFigures {
    bool succeeded = false;  ///< False also while it is running.
    std::string warehouse;
    /// Unset if no warehouse ran it, as for an answer from the result cache.
    std::optional<Size> size;
    std::optional<std::int64_t> execution_ms;  ///< Without compilation and queueing.
    std::int64_t scanned_bytes = 0;
    std::int64_t spilled_bytes = 0;  ///< To local and to remote storage.
    std::int64_t produced_rows = 0;
    bool has_ended = false;  ///< False also for a status that firn does not know.
};

/// To GET, with the token of a session that may see the statement.
std::string query_figures_path(std::string_view query_id);
net::Request query_figures_request(std::string_view query_id, std::string_view authorization);

/// Unset if the reply is a refusal, or does not list the statement yet.
std::optional<QueryFigures> read_query_figures(const std::string& reply);

}  // namespace firn::proxy::snowflake
