// What statements do to their session and to the catalog, as far as their words tell.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/shadow/reasons.hpp"
#include "proxy/snowflake/temporaries.hpp"

namespace firn::proxy::shadow {

/// Exact names. An empty table stands for the whole schema, and an empty schema too for the whole database.
/// Without a database, its last part stands for that table or schema wherever it is, and no part for
/// everything.
struct ObjectName {
    std::string database;
    std::string schema;
    std::string table;

    ObjectName anywhere() const;
    /// Of a table: each name that stands for it.
    std::array<ObjectName, 6> holders() const;

    auto operator<=>(const ObjectName&) const = default;
};

struct Effects {
    std::vector<ObjectName> redefined;
    /// The last part of each new temporary object's name, which is empty if firn cannot tell it.
    std::vector<std::string> temporary;
    std::vector<std::pair<std::string, std::string>> renamed;  ///< Likewise, from one name to another.
    /// From ALTER SESSION, those that bear on results. Empty for UNSET.
    std::map<std::string, std::string> parameters;
    std::optional<bool> in_transaction;  ///< Afterwards, if the text settles it.
    bool ends_with_dml = false;          ///< Which opens a transaction if AUTOCOMMIT is off.
    /// What `redefined` is if the session's database and schema are not known.
    std::vector<ObjectName> redefined_in_any_schema;

    /// False if all its DDL only adds something, sets a property, or makes a temporary object.
    bool may_change_types = false;

    bool needs_binds = false;    ///< A name or a statement is in a bind whose value was not given.
    bool runs_a_string = false;  ///< By EXECUTE IMMEDIATE, which can fail after part of it has run.

    bool empty() const;
    void redefine_everything();
    /// For DDL that firn cannot follow.
    void assume_the_worst(bool may_make_a_temporary);
};

/// From a bind's position, counted from 1, or its name.
using BindValues = std::map<std::string, std::string>;

Effects effects_of(std::string_view sql, const std::string& database, const std::string& schema);
Effects effects_with_binds(std::string_view sql, const ObjectName& current, const BindValues& binds);

/// What has built up in one client's session that another session would lack.
class SessionState {
public:
    void apply(const Effects& effects, bool autocommit);

    /// `sql` is searched for the names of temporary objects.
    Reason objection_to(std::string_view sql, const snowflake::Temporaries& temporaries) const;
    const std::map<std::string, std::string>& parameters() const { return parameters_; }
    std::size_t bytes() const;

private:
    bool in_transaction_ = false;
    std::map<std::string, std::string> parameters_;
};

}  // namespace firn::proxy::shadow
