// Hands the rewriter its catalog, fetched or from a file, less what clients have redefined since.
#pragma once

#include <firn/catalog.hpp>

#include "proxy/base/guarded.hpp"
#include "proxy/base/log.hpp"
#include "proxy/base/periodic.hpp"
#include "proxy/shadow/effects.hpp"

namespace firn::proxy::shadow {

class CatalogKeeper {
public:
    /// Gets each new catalog, which may be null, with the time as of which it was true.
    using Publish = std::function<void(std::shared_ptr<const Catalog>, Deadline)>;

    CatalogKeeper(Publish publish, Log& log);

    /// Blocks while it leaves out what was redefined after `as_of`.
    void replace(std::shared_ptr<const Catalog> catalog, Deadline as_of);
    /// Does not block. No catalog that is published from now on has the old definition.
    void invalidate(const ObjectName& name);

private:
    struct Shared {
        std::shared_ptr<const Catalog> latest;
        Deadline as_of;
        std::map<ObjectName, Deadline> redefined;
        /// `latest` is in force while these are equal.
        std::uint64_t changes = 0;
        std::uint64_t changes_published = 0;
    };

    void publish_if_changed();

    const Publish publish_;
    Log& log_;
    Guarded<Shared> shared_;
    Periodic thread_;  ///< Last, so that it ends before what it uses.
};

}  // namespace firn::proxy::shadow
