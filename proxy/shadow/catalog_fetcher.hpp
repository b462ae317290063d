// Fetches the catalog through the service login, at intervals.
#pragma once

#include "proxy/shadow/catalog_keeper.hpp"
#include "proxy/snowflake/service_session.hpp"

namespace firn::proxy::shadow {

struct FetchedCatalog {
    std::vector<CatalogRow> rows;
    std::map<std::string, std::string> failures;  ///< From a database that could not be read to the code.
};

/// The columns of every database that the session's role can see. Throws ServiceError.
FetchedCatalog fetch_catalog(snowflake::ServiceSession& session);

class CatalogFetcher {
public:
    CatalogFetcher(snowflake::ServiceLogin& login, Duration interval, CatalogKeeper& keeper, Log& log);

    /// Brings the next fetch forward. Does not block.
    void hurry();

private:
    void fetch_if_due();

    snowflake::ServiceLogin& login_;
    const Duration interval_;
    CatalogKeeper& keeper_;
    Log& log_;
    Guarded<Deadline> next_fetch_;
    Periodic thread_;  ///< Last, so that it ends before what it uses.
};

}  // namespace firn::proxy::shadow
