// Uses a store that may fail: opens it when needed, drops it after an error, and reports that once a minute.
#pragma once

#include "proxy/base/counters.hpp"
#include "proxy/base/log.hpp"
#include "proxy/base/once_a_minute.hpp"
#include "proxy/ledger/opener.hpp"

namespace firn::proxy::ledger {

class StoreAccess {
public:
    StoreAccess(Opener opener, Log& log, Counters& counters)
        : opener_(std::move(opener)), log_(log), counters_(counters) {}

    /// False if opening or `use` threw. Each thread brings its own `store`.
    bool with(std::unique_ptr<Store>& store, const std::function<void(Store&)>& use);
    bool has_moved() const { return opener_.has_moved(); }
    void report_failure(std::string_view cause);
    /// Logs that an outage has ended. The next failure is then reported at once.
    void report_recovery();
    /// On stopping, with what could not be written.
    void report_lost(std::size_t changes);

private:
    const Opener opener_;
    Log& log_;
    Counters& counters_;
    OnceAMinute complaints_;
};

}  // namespace firn::proxy::ledger
