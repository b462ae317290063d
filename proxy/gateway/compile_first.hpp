// A write or an async query gets no second attempt, so its rewrite is compiled before it is sent.
#pragma once

#include "proxy/gateway/record/recorder.hpp"

namespace firn::proxy::gateway {

/// If the plan asks for that, keeps its rewrite only if it compiles. Returns Snowflake's reply if it refused
/// the session itself: the client then renews its token and submits the statement again.
Task<std::optional<net::Response>> compile_first(snowflake::Channel& channel, Recorder& recorder,
                                                 Submission& submission, Plan& plan);

}  // namespace firn::proxy::gateway
