#include "proxy/ledger/batch.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "proxy/base/digest.hpp"

namespace firn::proxy::ledger {

/// From a key's hash to its change's position.
struct DecisionChanges::Index : boost::unordered_flat_map<std::uint64_t, std::size_t> {};

DecisionChanges::DecisionChanges() = default;
DecisionChanges::DecisionChanges(DecisionChanges&&) noexcept = default;
DecisionChanges& DecisionChanges::operator=(DecisionChanges&&) noexcept = default;
DecisionChanges::~DecisionChanges() = default;

DecisionChange& DecisionChanges::operator[](std::string_view key) {
    if (!index_) {
        index_ = std::make_unique<Index>();
    }
    // Two keys may share a hash. The later one then goes under the next that is free.
    for (std::uint64_t hash = quick_hash(key);; ++hash) {
        const auto [entry, is_new] = index_->try_emplace(hash, changes_.size());
        if (is_new) {
            return changes_.emplace_back();
        }
        if (DecisionChange& change = changes_[entry->second]; change.occurrence.key() == key) {
            return change;
        }
    }
}

}  // namespace firn::proxy::ledger
