#include "proxy/ledger/quarantine.hpp"

namespace firn::proxy::ledger {
namespace {

constexpr std::size_t max_quarantined = 100'000;

}  // namespace

bool Quarantine::add(const Quarantined& entry) {
    const auto known = since_.lock();
    return known->size() < max_quarantined && known->emplace(entry.rewrite_key, entry.since).second;
}

void Quarantine::read(Store& store, std::int64_t saved_since) {
    const std::vector<Quarantined> stored = store.quarantined(saved_since, max_quarantined);
    const auto known = since_.lock();
    for (const Quarantined& entry : stored) {
        if (entry.is_lifted()) {
            known->erase(entry.rewrite_key);
        } else {
            known->insert_or_assign(entry.rewrite_key, entry.since);
        }
    }
}

void Quarantine::forget_before(std::int64_t time) {
    std::erase_if(*since_.lock(), [&](const auto& entry) { return entry.second < time; });
}

}  // namespace firn::proxy::ledger
