// What in a statement's text or its session's parameters forbids a rewrite, under any policy.
#pragma once

#include <firn/outline.hpp>

#include "proxy/gateway/reasons.hpp"

namespace firn::proxy::gateway {

/// Whether a comment holds `firn:off` or `firn: off`.
bool opts_out(const Outline& outline);

/// Why no policy may have this text rewritten, if there is a reason.
std::optional<Reason> objection_to_text(StatementKind kind, bool opts_out, bool reads_last_query_id);

/// Why this text may not be rewritten under these parameters, if there is a reason.
std::optional<Reason> objection_of_parameters(const snowflake::Parameters& parameters, std::string_view sql);
/// Whether a rewrite of `sql` that `recipe` made earlier may not be sent under these parameters.
bool rule_out(const snowflake::Parameters& parameters, const ledger::Recipe& recipe, std::string_view sql);
bool rule_out_some_rewrite(const snowflake::Parameters& parameters);

/// Whether this logged reason would hold under any policy. The log gives such a one before the policy's own.
bool holds_under_any_policy(std::string_view code);

}  // namespace firn::proxy::gateway
