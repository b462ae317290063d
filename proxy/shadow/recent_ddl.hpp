// The DDL that may have changed a table's types since a rewrite was made: what is running, which Snowflake
// may finish at any moment, and what has lately ended.
#pragma once

#include <list>

#include "proxy/base/units.hpp"
#include "proxy/shadow/effects.hpp"

namespace firn::proxy::shadow {

/// A statement is known by its decision's key.
class RecentDdl {
public:
    using Names = std::set<ObjectName>;

    /// Another attempt at one statement adds its names.
    void begin(const std::string& key, const std::vector<ObjectName>& names, Deadline now);
    /// For one that did not run.
    void withdraw(const std::string& key);
    /// Empty if the statement was not running.
    Names end(const std::string& key, Deadline now);
    /// Ends what has outlasted Snowflake's default timeout, or is the oldest of too many.
    Names end_overdue(Deadline now);

    bool touches(const ObjectName& table, Deadline since, const std::string& except_key) const;

private:
    struct Statement {
        std::string key;
        Names names;
        Deadline time;  ///< When it began, or once it has ended, when it did.
    };
    using Statements = std::list<Statement>;  ///< The oldest first.

    Names end(Statements::iterator statement, Deadline now);

    Statements running_;
    Statements ended_;
    /// The end of the latest that no longer fits into `ended_`.
    Deadline last_forgotten_ = Deadline::min();
};

}  // namespace firn::proxy::shadow
