// The ledger as the request path sees it: writes return at once, and reads wait a bounded time.
// A store that is slow, full or absent costs records, never a statement.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <thread>

#include "proxy/base/counters.hpp"
#include "proxy/base/guarded.hpp"
#include "proxy/base/log.hpp"
#include "proxy/ledger/quarantine.hpp"
#include "proxy/ledger/store_access.hpp"
#include "proxy/net/workers.hpp"

namespace firn::proxy::ledger {

struct LedgerSettings {
    std::chrono::days retention{30};
    std::int64_t max_decisions = 2'000'000;
    Duration read_timeout{500};
    /// Other replicas may be serving the same sessions.
    bool is_shared = false;
};

class Ledger {
public:
    Ledger(Opener opener, std::unique_ptr<net::Workers> readers, LedgerSettings settings, Log& log,
           Counters& counters);
    /// Writes what is waiting, or logs how much is lost.
    ~Ledger();

    bool is_shared() const { return settings_.is_shared; }
    /// This process, as the `writer` of a StoredSession.
    const std::string& writer() const { return writer_id_; }

    /// `revision_read` is the last that this process took from the ledger. False if the queue is full.
    bool save_session(const snowflake::Session& session, std::int64_t revision_read);
    void save_sequence(const std::string& session_id, std::int64_t sequence);
    void link_token(const std::string& token_hash, const std::string& session_id);
    void end_session(const std::string& session_id);
    enum class Version { first, later };
    void save_decision(DecisionText decision, Version version = Version::later);
    void save_decision(const Decision& decision) { save_decision(DecisionText(decision)); }
    void add_to_totals(const Decision& decision);
    void save_size_history(const SizeHistory& history);
    /// Whether every change so far was written within the time that a read may take.
    Task<bool> flush();
    /// Takes as long as another replica usually does to write what it has waiting.
    Task<> wait_for_other_writers();
    bool has_failed_since(Deadline time) const { return failed_at_.load() > time; }

    /// The kill switch. It takes effect at once, and other processes on this ledger follow within a second.
    void set_paused(bool paused);
    bool is_paused() const { return paused_; }
    /// If not, the kill switch may be on and any rewrite in quarantine.
    bool has_been_read() const { return has_been_read_ && !has_moved_; }
    bool may_be_paused() const { return is_paused() || !has_been_read(); }

    /// The newest first. It blocks, so it is for start-up.
    std::vector<SizeHistory> size_histories(std::size_t limit);

    /// Takes effect at once. Returns false if it was in quarantine already.
    bool quarantine(const Decision& decision);
    bool is_quarantined(const std::string& rewrite_key);

    /// Each is unset also if the store does not answer in time.
    Task<std::optional<StoredSession>> session_by_token(std::string token_hash);
    Task<std::optional<Decision>> decision_by_key(std::string key);
    Task<std::optional<Decision>> decision_by_query_id(std::string query_id);
    /// Whether the stored decision has an outcome. It blocks.
    bool has_ended(const std::string& decision_key);

private:
    enum class Kind { history, state };

    template <typename Change>
    bool enqueue(Change change, Kind kind = Kind::history);
    template <typename Record>
    Task<std::optional<Record>> read(std::optional<Record> (Store::*find)(const std::string&),
                                     std::string key);

    void write_until_stopped();
    bool visit_store(Batch& batch, Stamp& stamp, bool is_retry);
    bool is_awaited();
    bool with_store(std::unique_ptr<Store>& store, const std::function<void(Store&)>& use);
    void maintain(Store& store);
    void follow_others(Store& store, const Batch& unwritten);
    void note_pause(bool paused);

    StoreAccess access_;
    const std::string writer_id_;
    const LedgerSettings settings_;
    Log& log_;
    Counters& counters_;
    Quarantine quarantine_;
    std::atomic<Deadline> skip_reads_until_{};
    std::atomic<Deadline> failed_at_{};
    std::atomic<bool> paused_ = false;
    std::atomic<bool> has_been_read_ = false;
    std::atomic<bool> has_moved_ = false;

    std::mutex mutex_;
    std::condition_variable wake_;
    Batch waiting_;
    /// Changes that were queued so far, and how many of them are written.
    std::uint64_t queued_ = 0;
    std::uint64_t written_ = 0;
    std::uint64_t awaited_ = 0;  ///< How many of them `flush` wants written.
    bool is_failing_ = false;
    std::condition_variable wrote_;
    bool stopping_ = false;

    std::unique_ptr<Store> writer_store_;
    bool was_well_ = true;
    Deadline next_maintenance_;
    Deadline next_look_;
    std::int64_t looked_at_ = 0;
    Guarded<std::unique_ptr<Store>> reader_store_;
    std::thread writer_;
    std::unique_ptr<net::Workers> readers_;  ///< Last, so that its jobs end before what they use.
};

}  // namespace firn::proxy::ledger
