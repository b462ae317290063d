// What firn must know of a session before it may send USE WAREHOUSE there. It lives in memory only.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "proxy/base/units.hpp"
#include "proxy/policy/policy.hpp"
#include "proxy/routing/effects.hpp"
#include "proxy/snowflake/session.hpp"

namespace firn::proxy::routing {

struct InFlight {
    Effects effects;
    /// Set if its USE WAREHOUSE has made firn forget the way back. It restores that.
    std::function<void()> on_failure;
    /// Set if the statement's figures are to be fetched, with the client's own header.
    std::shared_ptr<const policy::Policy> learning_policy;
    std::string authorization;
};

class SessionState {
public:
    /// `key` is the decision's, so that a retry is not taken for another statement.
    void begin(const std::string& key, InFlight statement);
    std::optional<InFlight> end(const std::string& key, bool succeeded);
    void set_on_failure(const std::string& key, std::function<void()> action);

    /// The client's warehouse is gone, or forbidden to this role.
    void note_way_back_refused(const std::string& role);
    void note_way_back_open() { refused_role_.reset(); }
    /// After a refusal, only with another role or some minutes later, and never where a second one could
    /// abort a transaction.
    bool may_try_way_back(const std::string& role, const snowflake::Parameters& parameters) const;

    /// Some statement may have gone there, and begun a transaction or had the session moved to the warehouse
    /// of its login.
    void note_other_replica(const std::string& login_warehouse);
    /// For the rest of the session. It is still given its own warehouse back.
    void stop_routing(std::string_view code);
    /// The code of what forbids moving the newest statement, or nothing.
    std::string_view obstacle() const;

    void moving_to(const std::string& warehouse);
    void is_on(const std::string& warehouse) { warehouse_ = warehouse; }
    /// Unset after a USE whose outcome is unknown.
    const std::optional<std::string>& warehouse() const { return warehouse_; }
    /// Takes in what Snowflake last reported. True if the client has moved the session in a way that its
    /// text did not show, as a procedure can.
    bool moved_by_client(const std::string& reported);

private:
    std::map<std::string, InFlight> in_flight_;
    bool in_transaction_ = false;
    std::string_view stopped_;
    std::optional<std::string> warehouse_;
    std::set<std::string> visited_;
    std::optional<std::string> refused_role_;
    Deadline refused_until_;
};

}  // namespace firn::proxy::routing
