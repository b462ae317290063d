#pragma once

#include "proxy/shadow/judge.hpp"
#include "proxy/snowflake/service_login.hpp"

namespace firn::proxy::shadow {

struct ShadowSettings {
    /// Without it there are no trials, and modes `shadow` and `auto` only observe.
    std::optional<snowflake::ServiceLoginSettings> login;
    std::size_t concurrency = 1;
    Duration trial_timeout = std::chrono::minutes(10);
    Lifetimes lifetimes;
    Duration catalog_interval = std::chrono::hours(6);
    double credit_price = 3;
};

}  // namespace firn::proxy::shadow
