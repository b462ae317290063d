// What the ledger keeps of shadow trials. Like its other records, these hold no literal and no row.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>

#include "proxy/ledger/records.hpp"
#include "proxy/ledger/stamp.hpp"

namespace firn::proxy::ledger {

/// What a verdict is about: one rewrite of a shape, or the shape on another size of warehouse.
struct Subject {
    std::string key;
    std::string team;
    std::string database;
    std::string schema;
    std::string shape;
    std::vector<std::string> rules;
    std::string from_size;  ///< Both are empty for a rewrite.
    std::string to_size;
    /// The shape of the text that is sent without it. It is no part of the key, so that a mismatch or a block
    /// outlasts it. Empty if the verdict was stored without one.
    std::string baseline;

    bool is_hint() const { return !to_size.empty(); }
};

/// Millionths of a credit, so that sums are exact.
using Microcredits = std::int64_t;
constexpr double microcredits_per_credit = 1e6;

struct Cost {
    std::int64_t execution_ms = 0;
    std::int64_t bytes_scanned = 0;
    std::int64_t bytes_spilled = 0;
    std::int64_t credits_per_hour = 1;

    double credits() const { return static_cast<double>(execution_ms * credits_per_hour) / 3'600'000; }
};

/// One trial in which the results matched.
struct Timing {
    Cost baseline;
    Cost candidate;
};

struct Verdict {
    enum class Status { trying, proven, neutral, slower, mismatch, inconclusive };
    enum class Override { none, pinned, blocked };

    Subject subject;
    std::string diff;  ///< Unified, with literals masked.
    Status status = Status::trying;
    Override by_operator = Override::none;
    /// What last stood in the way, as a code from shadow/reasons.hpp. May be empty.
    std::string reason;

    std::vector<Timing> timings;  ///< The latest, oldest first.
    std::int64_t trials = 0;
    std::int64_t inconclusive_in_a_row = 0;
    bool last_rewrite_timed_out = false;
    std::vector<std::string> query_ids;  ///< Of the last trial's runs.
    std::int64_t next_trial_at = 0;
    std::int64_t expires_at = 0;  ///< 0 for never.

    /// Failures for clients that no trial has shown the original to share.
    std::int64_t unexplained_failures = 0;
    std::int64_t suspended_until = 0;  ///< The proof does not count before then. 0 if it does.
    std::string suspended_for;         ///< The code of the failures behind that. Empty if they differ.
};

constexpr std::array<std::string_view, 6> status_names = {"trying", "proven",   "neutral",
                                                          "slower", "mismatch", "inconclusive"};
std::string_view to_string(Verdict::Status status);
/// Empty for none.
std::string_view to_string(Verdict::Override choice);
std::string to_json(const Verdict& verdict);
Verdict verdict_from_json(const std::string& text);

/// What happened to one subject on one day, for one dashboard or model.
struct Usage {
    struct Key {
        std::int64_t day = 0;  ///< Days since 1970, in UTC.
        std::string team;
        std::string subject;
        std::string source;

        auto operator<=>(const Key&) const = default;
    };

    std::int64_t runs = 0;
    std::int64_t applied = 0;
    Microcredits saved = 0;
    Microcredits forgone = 0;  ///< What runs that were left alone would have saved, by a proven verdict.
    Microcredits spent = 0;    ///< On trials.
};
using Usages = std::map<Usage::Key, Usage>;

/// The sole right to try a subject.
struct Lease {
    std::string key;
    std::string holder;
    std::int64_t expires_at = 0;
};

class Database;

/// Part of a Store. Each change is one transaction, so that commands and replicas can share the records.
class VerdictStore {
public:
    explicit VerdictStore(Database& database) : database_(database) {}

    /// Each one, without its diff. They are read a few at a time, and so not as of one moment.
    void each(const std::function<void(Verdict&)>& visit);
    /// By key. Those that no longer exist are left out.
    std::map<std::string, std::string> diffs_of(std::span<const std::string_view> keys);
    std::vector<Verdict> changed_since(std::int64_t time);
    /// Its time. Each change is stamped later than the last, whatever its writer's clock says.
    std::int64_t latest_change();
    /// `change` gets the stored verdict, or an empty one.
    Verdict update(const std::string& key, const std::function<void(Verdict&)>& change,
                   const Stamp& stamp = {});

    void add(const Usages& usages, const Stamp& stamp = {});
    /// Books as spent up to `most` of what the team has left of `budget` that day, and returns how much.
    /// It books nothing, and returns 0, if less than `least` is left.
    struct Claim {
        Microcredits least = 0;
        Microcredits most = 0;
        Microcredits budget = 0;
    };
    Microcredits reserve(const Usage::Key& key, Claim claim);

    /// False if another holder's has yet to expire.
    bool take_lease(const Lease& lease, std::int64_t now);
    void end_lease(const std::string& key, const std::string& holder);

    Usages usages();
    Totals all_totals();

private:
    Database& database_;
};

}  // namespace firn::proxy::ledger
