#include "proxy/shadow/book.hpp"

#include <limits>

#include "advisor/text/diff.hpp"

namespace firn::proxy::shadow {
namespace {

using namespace std::chrono_literals;
using ledger::Verdict;
using ledger::VerdictStore;

constexpr Duration pause_between_reads = 250ms;
/// For an older firn, which stamps a change by its clock alone.
constexpr Duration overlap_of_reads = 5s;
constexpr std::size_t max_entries = 120'000;
/// Shapes that come once, and are never tried, must not crowd out a new dashboard.
constexpr std::size_t max_unsampled_entries = 100'000;
constexpr std::size_t max_unseen = 200;
constexpr std::size_t max_waiting_usages = 20'000;
constexpr std::size_t longest_text_to_diff = 256 * kib;
constexpr std::size_t longest_diff = 8 * kib;

constexpr Metric verdicts_metric{"firn_verdicts", "Verdicts in the ledger, by status."};
constexpr Metric open_mismatches_metric{"firn_open_mismatches",
                                        "Mismatches that no operator has blocked yet."};

std::string masked_diff(const Candidate& candidate) {
    if (candidate.baseline->size() > longest_text_to_diff) {
        return {};
    }
    std::string diff = advisor::unified_diff("", mask_literals(*candidate.baseline) + "\n",
                                             mask_literals(*candidate.text) + "\n");
    diff.erase(0, diff.find("@@"));
    if (diff.size() > longest_diff) {
        diff.resize(diff.find_last_of(" \n", longest_diff));  // Never inside a character.
        diff += "\n@@ and more @@\n";
    }
    return diff;
}

auto update_of(const std::string& key, const Book::Change& change) {
    return
        [key, change](VerdictStore& store, const ledger::Stamp& stamp) { store.update(key, change, stamp); };
}

}  // namespace

Book::Book(ledger::Opener opener, bool is_shared, Log& log, Counters& counters, Duration trust_without_ledger)
    : access_(std::move(opener), log, counters),
      lease_holder_(is_shared ? random_uuid() : "sole"),
      counters_(counters),
      trust_without_ledger_(trust_without_ledger) {
    synchronise();  // Before the first statement, so that a restart lets no mismatch through.
    synchroniser_.emplace(pause_between_reads, [this] { synchronise(); });
}

Book::~Book() {
    synchroniser_.reset();
    synchronise();
    access_.report_lost(unwritten_.size());
}

Standing Book::standing(const ledger::Subject& subject) {
    const auto memory = memory_.lock();
    const auto found = memory->entries.find(subject.key);
    if (found == memory->entries.end()) {
        return Standing::unproven;
    }
    Verdict& verdict = found->second.verdict;
    age(verdict, unix_millis());
    const Standing standing = standing_of(verdict);
    if (standing != Standing::trusted) {
        return standing;
    }
    const bool holds_here =
        verdict.by_operator == Verdict::Override::pinned || !has_other_baseline(verdict, subject);
    return holds_here && Clock::now() <= memory->trusted_until ? standing : Standing::unproven;
}

std::vector<ledger::Subject> Book::mismatches_of(const std::string& shape) {
    std::vector<ledger::Subject> mismatches;
    const auto memory = memory_.lock();
    const auto keys = memory->mismatched_keys.find(shape);
    if (keys == memory->mismatched_keys.end()) {
        return mismatches;
    }
    for (const std::string& key : keys->second) {
        const auto found = memory->entries.find(key);
        if (found != memory->entries.end() && found->second.verdict.status == Verdict::Status::mismatch) {
            mismatches.push_back(found->second.verdict.subject);
        }
    }
    return mismatches;
}

bool Book::wants_trial(const ledger::Subject& subject, Occasion occasion) {
    const auto memory = memory_.lock();
    const auto found = memory->entries.find(subject.key);
    if (found == memory->entries.end()) {
        return false;
    }
    const Verdict& verdict = found->second.verdict;
    if (occasion == Occasion::failure) {
        return standing_of(verdict) != Standing::mismatched && standing_of(verdict) != Standing::blocked;
    }
    if (!has_other_baseline(verdict, subject)) {
        return shadow::wants_trial(verdict, unix_millis());
    }
    // A hint's text may differ from session to session, and their trials would keep undoing each other.
    const bool is_contested = subject.is_hint() && Clock::now() < found->second.baseline_holds_until;
    return !is_contested && verdict.by_operator != Verdict::Override::blocked;
}

std::size_t Book::timing_count(const ledger::Subject& subject) {
    const auto memory = memory_.lock();
    const auto found = memory->entries.find(subject.key);
    if (found == memory->entries.end() || has_other_baseline(found->second.verdict, subject)) {
        return 0;
    }
    return found->second.verdict.timings.size();
}

bool Book::admit(const Candidate& candidate, bool is_sampled) {
    const auto memory = memory_.lock();
    if (memory->entries.contains(candidate.subject.key)) {
        return true;
    }
    if (memory->entries.size() >= (is_sampled ? max_entries : max_unsampled_entries) ||
        memory->unseen.size() >= max_unseen) {
        return false;
    }
    memory->entries[candidate.subject.key].verdict.subject = candidate.subject;
    memory->unseen.push_back(candidate);
    return true;
}

std::int64_t Book::count_run(const Candidate& candidate, const ledger::Usage::Key& key, Run& run) {
    const auto memory = memory_.lock();
    const auto found = memory->entries.find(key.subject);
    if (found == memory->entries.end()) {
        return 0;
    }
    Entry& entry = found->second;
    age(entry.verdict, unix_millis());
    const bool is_its_baseline = !has_other_baseline(entry.verdict, candidate.subject);
    if (is_its_baseline) {
        entry.baseline_holds_until = Clock::now() + baseline_hold;
    }
    if (memory->usages.size() < max_waiting_usages) {
        ledger::Usage& usage = memory->usages[key];
        ++usage.runs;
        const ledger::Microcredits measured = saving_of_run(entry.verdict, candidate.is_sent, run.elapsed_ms);
        // In doubt, a loss counts and a gain does not.
        const ledger::Microcredits saving =
            is_its_baseline ? measured : std::min<ledger::Microcredits>(measured, 0);
        if (candidate.is_sent) {
            ++usage.applied;
            usage.saved += saving;
        } else if (entry.verdict.status == Verdict::Status::proven && !run.has_forgone) {
            usage.forgone += saving;
            run.has_forgone = saving != 0;
        }
    }
    return entry.elapsed_ms += run.elapsed_ms;
}

void Book::add_spending(const ledger::Usage::Key& key, ledger::Microcredits amount) {
    memory_.lock()->usages[key].spent += amount;
    synchronise();  // The next reservation must see it.
}

bool Book::suspend_proof(const std::string& key, const std::string& code, const Lifetimes& lifetimes) {
    const auto suspend = [code, lifetimes, now = unix_millis()](Verdict& verdict) {
        return shadow::suspend_proof(verdict, code, lifetimes, now);
    };
    const auto memory = memory_.lock();
    const auto found = memory->entries.find(key);
    if (found == memory->entries.end() || !suspend(found->second.verdict)) {
        return false;
    }
    memory->suspensions.emplace(key, suspend);
    return true;
}

void Book::Memory::repeat_suspensions(Verdict& verdict) const {
    const auto [first, end] = suspensions.equal_range(verdict.subject.key);
    for (auto suspension = first; suspension != end; ++suspension) {
        suspension->second(verdict);
    }
}

Verdict Book::add_trial(const Candidate& candidate, const TrialResult& result, const Lifetimes& lifetimes) {
    memory_.lock()->entries[candidate.subject.key].baseline_holds_until = Clock::now() + baseline_hold;
    return change(candidate.subject, [subject = candidate.subject, diff = masked_diff(candidate), result,
                                      lifetimes, now = unix_millis()](Verdict& verdict) {
        if (has_other_baseline(verdict, subject)) {
            verdict.diff = diff;
        }
        adopt(verdict, subject);
        judge(verdict, result, lifetimes, now);
    });
}

Verdict Book::change(const ledger::Subject& subject, const Change& change) {
    const Change whole = [subject, change](Verdict& verdict) {
        if (verdict.subject.key.empty()) {
            verdict.subject = subject;
        }
        change(verdict);
    };
    const std::lock_guard lock(store_mutex_);
    Verdict verdict;
    const bool written = with_store([&](VerdictStore& store) {
        write_waiting(store);
        verdict = store.update(subject.key, whole, stamp_);
        ++stamp_.number;
    });
    if (!written) {
        verdict = memory_.lock()->entries[subject.key].verdict;
        whole(verdict);
        if (unwritten_.size() < max_waiting_usages) {
            unwritten_.emplace_back(update_of(subject.key, whole));
        }
    }
    remember(verdict);
    return verdict;
}

ledger::Microcredits Book::reserve(const ledger::Usage::Key& key, VerdictStore::Claim claim) {
    const std::lock_guard lock(store_mutex_);
    ledger::Microcredits reserved = 0;
    with_store([&](VerdictStore& store) { reserved = store.reserve(key, claim); });
    return reserved;
}

bool Book::begin_trial(const ledger::Subject& subject, Occasion occasion, Duration longest) {
    const std::string& key = subject.key;
    bool leased = false;
    {
        const std::lock_guard lock(store_mutex_);
        with_store([&](VerdictStore& store) {
            write_waiting(store);
            const std::int64_t now = unix_millis();
            const bool taken = store.take_lease({key, lease_holder_, now + longest.count()}, now);
            read_changes(store);  // The last holder may just have settled it.
            leased = taken;
        });
    }
    if (leased && !wants_trial(subject, occasion)) {
        end_trial(key);
        return false;
    }
    return leased;
}

void Book::end_trial(const std::string& key) {
    const std::lock_guard lock(store_mutex_);
    // After the trial's finding, if that is still waiting.
    unwritten_.emplace_back(
        [this, key](VerdictStore& store, const ledger::Stamp&) { store.end_lease(key, lease_holder_); });
    with_store([this](VerdictStore& store) { write_in_order(store); });
}

bool Book::with_store(const std::function<void(VerdictStore&)>& use) {
    return access_.with(store_, [&](ledger::Store& store) { use(store.verdicts()); });
}

void Book::synchronise() {
    const std::lock_guard lock(store_mutex_);
    with_store([this](VerdictStore& store) {
        if (!unwritten_.empty()) {
            read_prohibitions(store);  // A ledger that refuses writes may still tell of a block.
        }
        write_waiting(store);
        read_changes(store);
    });
}

void Book::write_waiting(VerdictStore& store) {
    const std::vector<Candidate> unseen = std::exchange(memory_.lock()->unseen, {});
    for (const Candidate& candidate : unseen) {
        const Change introduce = [subject = candidate.subject,
                                  diff = masked_diff(candidate)](Verdict& verdict) {
            // Another replica may have been first, and only a trial may replace what it has found.
            if (!has_other_baseline(verdict, subject)) {
                verdict.subject = subject;
                verdict.diff = diff;
            }
        };
        unwritten_.emplace_back(update_of(candidate.subject.key, introduce));
    }
    const auto suspensions = std::exchange(memory_.lock()->suspensions, {});
    for (const auto& [key, suspend] : suspensions) {
        unwritten_.emplace_back(update_of(key, suspend));
    }
    write_in_order(store);
    // Only now, so that in an outage the counts add up in one place, which is bounded.
    if (ledger::Usages usages = std::exchange(memory_.lock()->usages, {}); !usages.empty()) {
        unwritten_.emplace_back(
            [usages = std::move(usages)](VerdictStore& target, const ledger::Stamp& stamp) {
                target.add(usages, stamp);
            });
        write_in_order(store);
    }
}

void Book::write_in_order(VerdictStore& store) {
    for (; !unwritten_.empty(); unwritten_.pop_front()) {
        unwritten_.front()(store, stamp_);
        ++stamp_.number;
    }
}

void Book::read_changes(VerdictStore& store) {
    // Now and then everything is read, which drops what retention has deleted.
    const bool everything = Clock::now() >= next_full_read_;
    const std::int64_t now = unix_millis();
    const std::int64_t latest = store.latest_change();
    bool has_news = everything;
    if (everything) {
        read_everything(store);
        next_full_read_ = Clock::now() + 1h;
    } else {
        for (Verdict& verdict : store.changed_since(unread_from_)) {
            remember(std::move(verdict));
            has_news = true;
        }
    }
    unread_from_ = std::min(latest + 1, now - overlap_of_reads.count());
    memory_.lock()->trusted_until = Clock::now() + trust_without_ledger_;
    has_been_read_ = true;
    if (has_news || now >= next_expiry_) {
        publish_counts();
    }
}

void Book::read_everything(VerdictStore& store) {
    std::unordered_map<std::string, Entry> entries;
    store.each([&](const Verdict& verdict) {
        entries[verdict.subject.key].verdict = verdict;
        index_mismatch(verdict);
    });
    const auto memory = memory_.lock();
    for (auto& [key, entry] : entries) {
        if (const auto old = memory->entries.find(key); old != memory->entries.end()) {
            entry.baseline_holds_until = old->second.baseline_holds_until;
        }
        memory->repeat_suspensions(entry.verdict);
    }
    memory->entries.swap(entries);
}

/// Any other stored verdict could undo a finding of this process that is yet to be written.
void Book::read_prohibitions(VerdictStore& store) {
    for (const Verdict& verdict : store.changed_since(unread_from_)) {
        const Standing stored = standing_of(verdict);
        const bool adds_a_block =
            stored == Standing::blocked && standing(verdict.subject) != Standing::mismatched;
        if (adds_a_block || stored == Standing::mismatched) {
            remember(verdict);
        }
    }
}

void Book::index_mismatch(const Verdict& verdict) {
    if (verdict.status == Verdict::Status::mismatch) {
        memory_.lock()->mismatched_keys[verdict.subject.shape].insert(verdict.subject.key);
    }
}

void Book::remember(Verdict verdict) {
    index_mismatch(verdict);
    std::string().swap(verdict.diff);
    const auto memory = memory_.lock();
    Entry& entry = memory->entries[verdict.subject.key];
    entry.verdict = std::move(verdict);
    memory->repeat_suspensions(entry.verdict);
}

void Book::publish_counts() {
    std::array<double, ledger::status_names.size()> counts{};
    double open_mismatches = 0;
    const std::int64_t now = unix_millis();
    next_expiry_ = std::numeric_limits<std::int64_t>::max();
    {
        const auto memory = memory_.lock();
        for (auto& [key, entry] : memory->entries) {
            age(entry.verdict, now);
            if (entry.verdict.expires_at != 0) {
                next_expiry_ = std::min(next_expiry_, entry.verdict.expires_at);
            }
            ++counts.at(static_cast<std::size_t>(entry.verdict.status));
            if (entry.verdict.status == Verdict::Status::mismatch &&
                entry.verdict.by_operator != Verdict::Override::blocked) {
                ++open_mismatches;
            }
        }
    }
    counters_.metrics.set(open_mismatches_metric, {}, open_mismatches);
    for (std::size_t status = 0; status < counts.size(); ++status) {
        counters_.metrics.set(verdicts_metric, {{"status", std::string(ledger::status_names.at(status))}},
                              counts.at(status));
    }
}

}  // namespace firn::proxy::shadow
