#include "proxy/ledger/store_access.hpp"

namespace firn::proxy::ledger {

bool StoreAccess::with(std::unique_ptr<Store>& store, const std::function<void(Store&)>& use) {
    try {
        if (!store) {
            store = opener_.open();
        }
        use(*store);
        return true;
    } catch (const std::exception& error) {
        store.reset();
        report_failure(error.what());
        return false;
    }
}

void StoreAccess::report_failure(std::string_view cause) {
    ++counters_.ledger_errors;
    if (complaints_.is_due()) {
        log_.event(Level::error, "ledger_failed", json::Object().string("cause", cause));
    }
}

void StoreAccess::report_recovery() {
    log_.event(Level::info, "ledger_recovered", json::Object());
    complaints_.reset();
}

void StoreAccess::report_lost(std::size_t changes) {
    if (changes > 0) {
        log_.event(Level::error, "ledger_changes_lost",
                   json::Object().integer("changes", static_cast<std::int64_t>(changes)));
    }
}

}  // namespace firn::proxy::ledger
