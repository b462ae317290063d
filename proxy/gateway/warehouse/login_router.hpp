// Routes a whole session, by changing the warehouse that its login asks for.
#pragma once

#include "proxy/gateway/plan/planner.hpp"
#include "proxy/gateway/warehouse/switcher.hpp"

namespace firn::proxy::gateway {

class LoginRouter {
public:
    LoginRouter(snowflake::Channel& channel, Sessions& sessions, Planner& planner, Switcher& switcher,
                routing::WarehouseAccess& access, ledger::Ledger& ledger)
        : channel_(channel),
          sessions_(sessions),
          planner_(planner),
          switcher_(switcher),
          access_(access),
          ledger_(ledger) {}

    Task<net::Response> login(net::Request& request);

private:
    /// Empty if the session is to stay on the warehouse in its context.
    std::string warehouse_for(const snowflake::Session& session);
    Task<net::Response> send(net::Request& request, snowflake::Login& login);

    snowflake::Channel& channel_;
    Sessions& sessions_;
    Planner& planner_;
    Switcher& switcher_;
    routing::WarehouseAccess& access_;
    ledger::Ledger& ledger_;
};

}  // namespace firn::proxy::gateway
