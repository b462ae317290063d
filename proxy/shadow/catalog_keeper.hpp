// Keeps the catalog fresh through the service login, and drops from it what clients redefine.
#pragma once

#include <firn/catalog.hpp>

#include "proxy/base/guarded.hpp"
#include "proxy/base/log.hpp"
#include "proxy/base/periodic.hpp"
#include "proxy/shadow/effects.hpp"
#include "proxy/snowflake/service_session.hpp"

namespace firn::proxy::shadow {

struct FetchedCatalog {
    std::vector<CatalogRow> rows;
    std::map<std::string, std::string> failures;  ///< From a database that could not be read to the code.
};

/// The columns of every database that the session's role can see. Throws ServiceError.
FetchedCatalog fetch_catalog(snowflake::ServiceSession& session);

class CatalogKeeper {
public:
    /// Gets each new catalog, which may be null, with the time at which its fetch began.
    using Publish = std::function<void(std::shared_ptr<const Catalog>, Deadline)>;

    CatalogKeeper(snowflake::ServiceLogin& login, Duration interval, Publish publish, Log& log);

    /// Does not block. No catalog that is published from now on has the old definition.
    void invalidate(const ObjectName& name);

private:
    struct Shared {
        std::set<ObjectName> redefined;  ///< Since the rows were last filtered.
        std::shared_ptr<const Catalog> published;
        Deadline fetched_at;
        Deadline next_fetch;
    };

    void step();
    void fetch();
    void publish_without_redefined();

    snowflake::ServiceLogin& login_;
    const Duration interval_;
    const Publish publish_;
    Log& log_;
    Guarded<Shared> shared_;
    std::vector<CatalogRow> rows_;
    bool rows_changed_ = false;
    Periodic thread_;  ///< Last, so that it ends before what it uses.
};

}  // namespace firn::proxy::shadow
