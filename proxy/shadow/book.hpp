// The verdicts as statements see them: a copy in memory, which a thread keeps in step with the ledger.
#pragma once

#include <deque>
#include <set>

#include "proxy/base/digest.hpp"
#include "proxy/base/periodic.hpp"
#include "proxy/ledger/ledger.hpp"
#include "proxy/shadow/judge.hpp"
#include "proxy/shadow/watch.hpp"

namespace firn::proxy::shadow {

class Book {
public:
    using Change = std::function<void(ledger::Verdict&)>;

    /// Once the ledger has been unreadable for `trust_without_ledger`, nothing counts as proven: an operator
    /// may have blocked a rewrite meanwhile.
    Book(ledger::Opener opener, bool is_shared, Log& log, Counters& counters,
         Duration trust_without_ledger = std::chrono::minutes(1));
    ~Book();

    // These never wait for the ledger.

    bool has_been_read() const { return has_been_read_; }
    /// A proof against another baseline does not count.
    Standing standing(const ledger::Subject& subject);
    /// The rewrites of the shape that have changed a result.
    std::vector<ledger::Subject> mismatches_of(const std::string& shape);
    bool wants_trial(const ledger::Subject& subject, Occasion occasion);
    std::size_t timing_count(const ledger::Subject& subject);

    struct Run {
        std::int64_t elapsed_ms = 0;
        /// A saving that it has missed is already counted. Two that were measured apart do not add up.
        bool has_forgone = false;
    };
    /// Gives a new subject its verdict. False if there is no room, of which a sampled one finds more.
    bool admit(const Candidate& candidate, bool is_sampled);
    /// Counts a run for the report. Returns how many milliseconds the subject has lately taken in all.
    std::int64_t count_run(const Candidate& candidate, const ledger::Usage::Key& key, Run& run);
    void add_spending(const ledger::Usage::Key& key, ledger::Microcredits amount);
    /// In force at once here, and for other replicas once it has been written. False if it is no news.
    bool suspend_proof(const std::string& key, const std::string& code, const Lifetimes& lifetimes);

    // These do.

    /// In force at once. If the ledger refuses it, it is written when the ledger is back.
    ledger::Verdict change(const ledger::Subject& subject, const Change& change);
    ledger::Verdict add_trial(const Candidate& candidate, const TrialResult& result,
                              const Lifetimes& lifetimes);
    /// 0 also if the ledger cannot be reached: nothing is spent that cannot be booked.
    ledger::Microcredits reserve(const ledger::Usage::Key& key, ledger::VerdictStore::Claim claim);
    /// Whether this process may now try the subject: no other does, and the stored verdict still wants a
    /// trial. Others keep off until `end_trial`, or for `longest` if this process dies.
    bool begin_trial(const ledger::Subject& subject, Occasion occasion, Duration longest);
    void end_trial(const std::string& key);

private:
    using Write = std::function<void(ledger::VerdictStore&, const ledger::Stamp&)>;

    /// How long a hint's baseline must have gone unseen before another takes its place.
    static constexpr std::chrono::hours baseline_hold{24};

    struct Entry {
        ledger::Verdict verdict;  ///< Without its diff.
        std::int64_t elapsed_ms = 0;
        /// Another process may have seen it just now.
        Deadline baseline_holds_until = Clock::now() + baseline_hold;
    };
    struct Memory {
        std::unordered_map<std::string, Entry> entries;
        std::unordered_map<std::string, std::set<std::string>>
            mismatched_keys;                             ///< By shape. Some may have been reset.
        std::vector<Candidate> unseen;                   ///< Those that the ledger has yet to hear of.
        std::multimap<std::string, Change> suspensions;  ///< By key: those yet to be written.
        ledger::Usages usages;
        Deadline trusted_until;

        /// A verdict that was read meanwhile lacks them.
        void repeat_suspensions(ledger::Verdict& verdict) const;
    };

    bool with_store(const std::function<void(ledger::VerdictStore&)>& use);
    void synchronise();
    void write_waiting(ledger::VerdictStore& store);
    void write_in_order(ledger::VerdictStore& store);
    void read_changes(ledger::VerdictStore& store);
    void read_everything(ledger::VerdictStore& store);
    void read_prohibitions(ledger::VerdictStore& store);
    void index_mismatch(const ledger::Verdict& verdict);
    void remember(ledger::Verdict verdict);
    void publish_counts();

    ledger::StoreAccess access_;
    /// Without replicas it outlasts a restart, so that firn does not wait for its own lease to expire.
    const std::string lease_holder_;
    Counters& counters_;
    const Duration trust_without_ledger_;
    Guarded<Memory> memory_;
    std::atomic<bool> has_been_read_ = false;

    /// Guards the members below. It is held from a read to its `remember`, so versions keep their order.
    std::mutex store_mutex_;
    std::unique_ptr<ledger::Store> store_;
    /// Each is tried, under one stamp, until the ledger has taken it.
    std::deque<Write> unwritten_;
    ledger::Stamp stamp_{random_uuid()};
    std::int64_t unread_from_ = 0;
    std::int64_t next_expiry_ = 0;  ///< When the counts of verdicts change without a write.
    Deadline next_full_read_;
    std::optional<Periodic> synchroniser_;
};

}  // namespace firn::proxy::shadow
