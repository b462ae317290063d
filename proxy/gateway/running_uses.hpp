// Follows the statements that may run a USE after their reply: async ones, and scripts that take long.
// Until each is known to have ended, no other reply can settle the session's context.
#pragma once

#include "proxy/gateway/submission.hpp"

namespace firn::proxy::gateway {

class RunningUses {
public:
    RunningUses(snowflake::Channel& channel, Sessions& sessions) : channel_(channel), sessions_(sessions) {}

    /// For the reply to a statement that may hide a USE.
    void follow(const SharedSession& shared, const snowflake::Reply& reply);
    /// Asks Snowflake whether the oldest has ended, so that the reply to `submission` may settle the context.
    Task<> check_oldest(const Submission& submission);

private:
    Task<> check(const Submission& submission, std::string query_id);

    snowflake::Channel& channel_;
    Sessions& sessions_;
};

}  // namespace firn::proxy::gateway
