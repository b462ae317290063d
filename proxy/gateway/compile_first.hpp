// A write or an async query gets no second attempt, so its rewrite is compiled before it is sent.
#pragma once

#include "proxy/gateway/record/recorder.hpp"
#include "proxy/gateway/session/turn.hpp"

namespace firn::proxy::gateway {

/// Keeps the plan's rewrite only if it compiles, and gives up as soon as `turn` holds another statement back.
/// Returns Snowflake's reply if it refused the session itself: the client then renews its token and submits
/// the statement again.
Task<std::optional<net::Response>> compile_first(snowflake::Channel& channel, Recorder& recorder,
                                                 Submission& submission, const Statement& statement,
                                                 const Turn& turn, Plan& plan);

}  // namespace firn::proxy::gateway
