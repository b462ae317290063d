// Follows a session's QUERY_TAG through ALTER SESSION, which Snowflake's reply is not known to report.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace firn::proxy::snowflake {

constexpr std::size_t longest_query_tag = 8000;  // Snowflake's 2,000 characters, in UTF-8.

/// A search, not a parse.
bool may_set_query_tag(std::string_view sql);

/// Applies `sql`, which succeeded, to `tag`. It is unset if `sql` may have changed it in a way that is not
/// plain.
void follow_query_tag(std::string_view sql, std::optional<std::string>& tag);

}  // namespace firn::proxy::snowflake
