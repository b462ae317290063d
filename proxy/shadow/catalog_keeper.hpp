// Hands the rewriter its catalog, fetched or from a file, less what clients have redefined since.
#pragma once

#include <atomic>
#include <firn/catalog.hpp>

#include "proxy/base/guarded.hpp"
#include "proxy/base/log.hpp"
#include "proxy/base/periodic.hpp"
#include "proxy/shadow/recent_ddl.hpp"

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

    /// Before DDL is sent, under its decision's key.
    void begin_ddl(const std::string& key, const std::vector<ObjectName>& names);
    /// Once its end is known. Any other key is ignored.
    void end_ddl(const std::string& key, bool invalidates);
    /// For DDL that did not run.
    void withdraw_ddl(const std::string& key) { ddl_.lock()->withdraw(key); }
    /// Whether there has been a catalog, which a rewrite may rest on.
    bool is_in_use() const { return is_in_use_; }
    /// Whether DDL, other than the statement's with `own_key`, is running on the table or has ended `since`.
    bool may_have_changed(const ObjectName& table, Deadline since, const std::string& own_key);

private:
    struct Shared {
        std::shared_ptr<const Catalog> latest;
        Deadline as_of;
        std::map<ObjectName, Deadline> redefined;
        /// `latest` is in force while these are equal.
        std::uint64_t changes = 0;
        std::uint64_t changes_published = 0;
    };

    void invalidate_all(const RecentDdl::Names& names);
    void keep_up();
    void publish_if_changed();

    const Publish publish_;
    Log& log_;
    Guarded<RecentDdl> ddl_;  ///< Locked before `shared_`, and until what ends is noted there.
    Guarded<Shared> shared_;
    std::atomic<bool> is_in_use_ = false;
    Periodic thread_;  ///< Last, so that it ends before what it uses.
};

}  // namespace firn::proxy::shadow
