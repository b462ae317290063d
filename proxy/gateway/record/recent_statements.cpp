#include "proxy/gateway/record/recent_statements.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "proxy/base/digest.hpp"

namespace firn::proxy::gateway {
namespace {

constexpr std::size_t progress_bytes = sizeof(Guarded<Progress>) + kib;

}  // namespace

std::size_t bytes_of(const Progress& progress) {
    return progress_bytes + (progress.analysis ? progress.analysis->bytes() : 0) +
           (progress.watch ? progress.watch->bytes : 0);
}

/// Ended statements in the ledger's own form, oldest first.
class RecentStatements::Archive {
public:
    explicit Archive(std::size_t max_bytes) : max_bytes_(max_bytes) {}

    void add(Progress& progress) {
        if (!progress.saved) {
            progress.saved.emplace(progress.decision);
        }
        const std::size_t bytes = bytes_of(progress);
        const Entry& entry =
            entries_.emplace_back(Entry{quick_hash(progress.decision.key), bytes, std::move(*progress.saved),
                                        std::move(progress.analysis), progress.text_hash, progress.aborted});
        by_key_hash_[entry.key_hash] = &entry;
        bytes_ += bytes;
        while (bytes_ > max_bytes_) {
            forget_oldest();
        }
    }

    /// Null if there is none.
    Statement take(const std::string& key) {
        const auto found = by_key_hash_.find(quick_hash(key));
        if (found == by_key_hash_.end()) {
            return nullptr;
        }
        const Entry& entry = *found->second;
        std::optional<ledger::Decision> decision =
            ledger::decision_from_json(entry.decision.occurrence.stored(), entry.decision.treatment->stored);
        if (!decision || decision->key != key) {
            return nullptr;
        }
        by_key_hash_.erase(found);
        return std::make_shared<Guarded<Progress>>(Progress{.decision = std::move(*decision),
                                                            .analysis = entry.analysis,
                                                            .decided = true,
                                                            .aborted = entry.aborted,
                                                            .text_hash = entry.text_hash,
                                                            .kept_under = key});
    }

    std::size_t bytes() const { return bytes_; }

private:
    struct Entry {
        std::uint64_t key_hash;
        std::size_t bytes;
        ledger::DecisionText decision;
        std::shared_ptr<const Analysis> analysis;
        std::optional<std::size_t> text_hash;
        bool aborted;
    };

    void forget_oldest() {
        const Entry& oldest = entries_.front();
        // It may have been taken, and added again since.
        if (const auto found = by_key_hash_.find(oldest.key_hash);
            found != by_key_hash_.end() && found->second == &oldest) {
            by_key_hash_.erase(found);
        }
        bytes_ -= oldest.bytes;
        entries_.pop_front();
    }

    const std::size_t max_bytes_;
    std::size_t bytes_ = 0;
    std::deque<Entry> entries_;
    boost::unordered_flat_map<std::uint64_t, const Entry*> by_key_hash_;
};

RecentStatements::RecentStatements(std::size_t max_bytes)
    : open_(max_bytes, Eviction::only_unused), packed_(std::make_unique<Archive>(max_bytes)) {}

RecentStatements::~RecentStatements() = default;

Statement RecentStatements::find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    unpack(key);
    return open_.find(key);
}

Statement RecentStatements::find_or_put(const std::string& key, Statement fresh) {
    const std::lock_guard lock(mutex_);
    unpack(key);
    fresh->lock()->kept_under = key;
    return open_.find_or_put(key, std::move(fresh), progress_bytes);
}

Statement RecentStatements::replace(const std::string& key, Statement fresh) {
    const std::lock_guard lock(mutex_);
    unpack(key);
    fresh->lock()->kept_under = key;
    open_.put(key, fresh, progress_bytes);
    return fresh;
}

void RecentStatements::weigh_again(const Statement& statement, const Progress& progress) {
    open_.put(progress.kept_under, statement, bytes_of(progress));
}

void RecentStatements::pack(Statement statement) {
    const std::lock_guard lock(mutex_);
    // The cache and this call. Nobody can come by another reference while the mutex is held.
    if (statement.use_count() != 2) {
        return;
    }
    const auto progress = statement->lock();
    const ledger::Decision& decision = progress->decision;
    if (decision.outcome != ledger::Outcome::pending && open_.find(decision.key) == statement) {
        open_.erase(decision.key);
        packed_->add(*progress);
    }
}

void RecentStatements::unpack(const std::string& key) {
    if (const Statement unpacked = packed_->take(key)) {
        weigh_again(unpacked, *unpacked->lock());
    }
}

std::size_t RecentStatements::bytes() const {
    const std::lock_guard lock(mutex_);
    return open_.bytes() + packed_->bytes();
}

}  // namespace firn::proxy::gateway
