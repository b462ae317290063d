// A rewrite is right only in the session that it was made for. Each of a client's threads has a connection of
// its own, so a later USE could reach Snowflake first. It is therefore held until the rewrite is answered.
//
// The wait has a limit: Snowflake says nothing of a long query for 45 s, long after it has read its names.
#pragma once

#include "proxy/gateway/sessions.hpp"

namespace firn::proxy::gateway {

constexpr Duration usual_head_start{5000};

/// While one lasts, this process sends nothing that could change the session under the rewrite.
class HeadStart {
public:
    /// Take it before the last look at the session. A change then either shows there, or waits.
    HeadStart(SharedSession shared, Duration length);
    HeadStart(const HeadStart&) = delete;
    HeadStart& operator=(const HeadStart&) = delete;
    ~HeadStart();

    bool lasts() const { return Clock::now() < end_; }

private:
    const SharedSession shared_;
    const Deadline end_;
};

/// Waits until those that the session has now are over, or until `is_cancelled`.
Task<> wait_out_head_starts(SharedSession shared, std::function<bool()> is_cancelled);

}  // namespace firn::proxy::gateway
