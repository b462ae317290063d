// The DDL that has been sent and is not known to have ended. Snowflake may finish it at any moment.
#pragma once

#include <list>

#include "proxy/base/units.hpp"
#include "proxy/shadow/effects.hpp"

namespace firn::proxy::shadow {

/// A statement is known by its decision's key.
class RunningDdl {
public:
    using Names = std::set<ObjectName>;

    /// Another attempt at one statement adds its names.
    void begin(const std::string& key, const std::vector<ObjectName>& names, Deadline now);
    /// Empty if the statement was not running.
    Names end(const std::string& key);
    /// Ends what has outlasted Snowflake's default timeout, or is the oldest of too many.
    Names end_overdue(Deadline now);

    bool touches(const ObjectName& table, const std::string& except_key) const;

private:
    struct Statement {
        std::string key;
        Names names;
        Deadline began_at;
    };

    std::list<Statement> statements_;  ///< The oldest first.
};

}  // namespace firn::proxy::shadow
