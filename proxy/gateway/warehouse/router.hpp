// Gives a planned statement its warehouse-size hint, and acts on it where the policy says so.
#pragma once

#include "proxy/gateway/warehouse/switcher.hpp"
#include "proxy/routing/hints.hpp"
#include "proxy/shadow/shadow.hpp"

namespace firn::proxy::gateway {

class Router {
public:
    Router(snowflake::Channel& channel, routing::Hints& hints, routing::WarehouseAccess& access,
           Switcher& switcher, ledger::Ledger& ledger, shadow::Shadow& shadow)
        : channel_(channel),
          hints_(hints),
          access_(access),
          switcher_(switcher),
          ledger_(ledger),
          shadow_(shadow) {}

    /// Once for each statement. Returns Snowflake's reply if it refused the session itself.
    Task<std::optional<net::Response>> place(const Submission& submission, const Statement& statement,
                                             Plan& plan);
    /// For each attempt: names the decided warehouse in an SQL API request.
    Task<> address(Submission& submission, const Statement& statement);
    void finished(const ledger::Decision& decision);

private:
    /// The warehouse given at login, for as long as the same login would be given it again.
    std::string resting_warehouse(const snowflake::Session& session, const policy::Policy& policy) const;
    /// Records the hint, and fills in where to move for it or why not.
    void follow_hint(const Submission& submission, Plan& plan, Destination& destination);

    snowflake::Channel& channel_;
    routing::Hints& hints_;
    routing::WarehouseAccess& access_;
    Switcher& switcher_;
    ledger::Ledger& ledger_;
    shadow::Shadow& shadow_;
};

}  // namespace firn::proxy::gateway
