// The rewrites that did not compile, as statements see them: a copy in memory of the ledger's table.
#pragma once

#include <unordered_map>

#include "proxy/base/guarded.hpp"
#include "proxy/ledger/store.hpp"

namespace firn::proxy::ledger {

/// Any thread may call it.
class Quarantine {
public:
    /// False if it is there already, or there is no room.
    bool add(const Quarantined& entry);
    bool contains(const std::string& rewrite_key) { return since_.lock()->contains(rewrite_key); }

    /// Takes in what any process has added or lifted. It blocks.
    void read(Store& store, std::int64_t saved_since);
    void forget_before(std::int64_t time);

private:
    /// From a rewrite's key to when it was quarantined.
    Guarded<std::unordered_map<std::string, std::int64_t>> since_;
};

}  // namespace firn::proxy::ledger
