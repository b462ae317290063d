// The database behind the ledger. Its calls block, and throw std::runtime_error.
#pragma once

#include <map>
#include <unordered_map>

#include "proxy/ledger/records.hpp"

namespace firn::proxy::ledger {

/// Changes to write in one transaction. A later change to a record replaces an earlier one.
struct Batch {
    struct TotalsKey {
        std::int64_t day = 0;  ///< Days since 1970, in UTC.
        std::string team;
        std::string shape;

        auto operator<=>(const TotalsKey&) const = default;
    };

    /// By session id. Unset for a session that has ended.
    std::unordered_map<std::string, std::optional<snowflake::Session>> sessions;
    /// From a token's hash to its session's id.
    std::unordered_map<std::string, std::string> tokens;
    std::unordered_map<std::string, Decision> decisions;
    std::vector<Quarantined> quarantined;
    /// To be added to what is stored.
    std::map<TotalsKey, Totals> totals;
    std::unordered_map<std::string, SizeHistory> size_histories;
    /// The kill switch.
    std::optional<bool> paused;

    std::size_t size() const {
        return sessions.size() + tokens.size() + decisions.size() + quarantined.size() + totals.size() +
               size_histories.size() + (paused ? 1 : 0);
    }
};

struct Retention {
    std::int64_t keep_since = 0;
    std::int64_t max_decisions = 0;
};

class VerdictStore;

/// One connection, for one thread at a time.
class Store {
public:
    virtual ~Store() = default;

    virtual void write(const Batch& batch, std::int64_t now) = 0;
    /// Deletes some of what is past retention. Returns whether more is left.
    virtual bool prune(const Retention& retention) = 0;

    virtual std::optional<snowflake::Session> session_by_token(const std::string& token_hash) = 0;
    virtual std::optional<Decision> decision_by_key(const std::string& key) = 0;
    /// Also finds it by the query id of a rewrite that did not compile, and by its other ids.
    virtual std::optional<Decision> decision_by_query_id(const std::string& query_id) = 0;
    /// The newest first.
    virtual std::vector<Quarantined> quarantined(std::size_t limit) = 0;
    virtual std::vector<SizeHistory> size_histories(std::size_t limit) = 0;
    virtual bool is_paused() = 0;

    /// What shadow trials keep. See verdicts.hpp.
    virtual VerdictStore& verdicts() = 0;
};

enum class Access { read_only, read_write };

/// The ledger in a state folder. With read_write it is created and migrated as needed.
std::unique_ptr<Store> open_sqlite_store(const std::string& folder, Access access);

}  // namespace firn::proxy::ledger
