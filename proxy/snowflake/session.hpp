// What firn knows of the session in which a statement runs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/base/json.hpp"
#include "proxy/snowflake/result_parameters.hpp"
#include "proxy/snowflake/temporaries.hpp"

namespace firn::proxy::snowflake {

/// Names are exact, as Snowflake reports them, and empty if unknown.
struct Context {
    std::string user;
    std::string role;
    std::string warehouse;
    std::string database;
    std::string schema;
    std::string application;  ///< The client's own claim.

    bool operator==(const Context&) const = default;
};

/// The session parameters that bear on what firn does. Each flag is true if it may differ from its default.
struct Parameters {
    /// "a" and A are then one name, which the rewriter takes for two.
    bool quoted_identifiers_ignore_case = false;
    /// An unqualified table may then be another one than the catalog's.
    bool search_path = false;
    /// A rewrite that failed to compile would then roll back the client's transaction.
    bool transaction_abort_on_error = false;
    /// Any statement may then open a transaction.
    bool autocommit_off = false;
    /// Unset if firn cannot tell. It may hold anything, so it is never logged or stored.
    std::optional<std::string> query_tag = "";
    ResultParameters for_results;
    /// A hash of the list that `set_reported` last took, or 0 if anything has changed these since.
    std::uint64_t last_report = 0;

    bool has_a_flag() const;

    /// Of the flags, in upper case.
    static std::vector<std::string_view> names();
    /// False for a parameter that is none of these.
    bool set(std::string_view name, std::string_view value);
    /// From {"NAME": value}, as clients send them, or [{"name": ..., "value": ...}], as Snowflake does.
    void set_all(json::Value parameters);
    /// The same for the list that each reply repeats, which is parsed only if it may change something.
    void set_reported(json::Raw list);

    /// Assumes the worst of each parameter that an ALTER anywhere in `sql` may set.
    void before_statement(std::string_view sql);
    /// Takes that back if `sql`, which succeeded, plainly restores a default or sets the tag.
    void after_statement(std::string_view sql);

    /// Sets each flag again that `before` had, unless `sql`, whose reply has been read, alters that
    /// parameter. Any other statement's reply may report the value from before an ALTER on another of the
    /// client's threads.
    void keep_flags_not_altered_by(std::string_view sql, const Parameters& before);

    /// Makes the change from `before` to `after`, and keeps any other that has been made since `before`.
    void take_change(const Parameters& before, const Parameters& after);

    bool operator==(const Parameters&) const = default;
};

/// What it takes to give a session its own warehouse back. Empty until firn moves it.
struct Placement {
    std::string own_warehouse;
    std::string login_warehouse;  ///< Where firn put it at login.
    bool switched = false;        ///< firn has sent USE WAREHOUSE in it, or is about to.

    bool operator==(const Placement&) const = default;
};

/// A statement that may change the session, and is not known to have ended.
struct PendingChange {
    std::string key;       ///< Its decision's, which each attempt shares.
    std::string query_id;  ///< Empty until a reply gives it.
    /// No other has overlapped it, so its own reply tells how it left the session.
    bool is_alone = false;

    bool operator==(const PendingChange&) const = default;
};

struct Session {
    /// firn's own name for it, which outlasts its tokens. Request ids are unique only within it.
    std::string id;
    std::string snowflake_id;
    /// Whether Snowflake vouches for the user: it accepted the login, or will run nothing if the claim is
    /// false.
    bool identified = false;
    Context context;
    /// A USE may have run without a reply that says so. See gateway/session/session_changes.hpp.
    bool context_in_doubt = false;
    Parameters parameters;
    Placement placement;
    /// While there are any, the context is in doubt.
    std::vector<PendingChange> pending_changes;
    /// The doubt comes only from a ledger that was away, and not from any statement that firn saw.
    bool doubt_is_from_outage = false;
    /// The keys of changes that were refused. A retry has the same number, so other replicas see no gap.
    std::vector<std::string> awaited_retries;
    Temporaries temporaries;

    /// Where it would be without firn.
    const std::string& own_warehouse() const {
        return placement.own_warehouse.empty() ? context.warehouse : placement.own_warehouse;
    }

    /// Makes the change of context, parameters and placement from `before` to `after`, and keeps any other.
    void take_change(const Session& before, const Session& after);

    bool operator==(const Session&) const = default;
};

/// `text` if it is short enough to be a name, so that no client can store long text by calling it one.
std::string name_from(std::string_view text);

inline std::string name_from(json::Value value) {
    return name_from(value.string());
}

}  // namespace firn::proxy::snowflake
