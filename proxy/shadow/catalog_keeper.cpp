#include "proxy/shadow/catalog_keeper.hpp"

#include <algorithm>

#include "rewriter/catalog/index.hpp"

namespace firn::proxy::shadow {
namespace {

constexpr std::size_t max_redefined = 100'000;

std::shared_ptr<const Catalog> without(const std::shared_ptr<const Catalog>& catalog,
                                       const std::map<ObjectName, Deadline>& names) {
    const auto is_named = [&](std::string_view database, std::string_view schema, std::string_view table) {
        const ObjectName name{std::string(database), std::string(schema), std::string(table)};
        return std::ranges::any_of(name.holders(),
                                   [&](const ObjectName& held) { return names.contains(held); });
    };
    return names.empty() ? catalog : catalog->index().without(is_named);
}

}  // namespace

CatalogKeeper::CatalogKeeper(Publish publish, Log& log)
    : publish_(std::move(publish)), log_(log), thread_(Duration(200), [this] { keep_up(); }) {}

void CatalogKeeper::replace(std::shared_ptr<const Catalog> catalog, Deadline as_of) {
    {
        const auto shared = shared_.lock();
        shared->latest.swap(catalog);
        shared->as_of = as_of;
        std::erase_if(shared->redefined, [&](const auto& entry) { return entry.second < as_of; });
        is_in_use_ = true;
        ++shared->changes;
    }
    publish_if_changed();
}

void CatalogKeeper::invalidate(const ObjectName& name) {
    const auto shared = shared_.lock();
    shared->redefined[shared->redefined.size() < max_redefined ? name : ObjectName{name.database}] =
        Clock::now();
    if (!shared->latest) {
        return;
    }
    // While a new one waits, the one in force may have tables that it lacks.
    const bool is_waiting = shared->changes != shared->changes_published;
    const bool is_listed = name.table.empty() || name.database.empty() ||
                           shared->latest->index().find(name.database, name.schema, name.table) != nullptr;
    if (is_listed || is_waiting) {
        // A catalog cannot be edited, and building one is too slow for this thread. Until then there is none.
        publish_(nullptr, shared->as_of);
    }
    shared->changes += is_listed ? 1 : 0;
}

void CatalogKeeper::invalidate_all(const RecentDdl::Names& names) {
    for (const ObjectName& name : names) {
        invalidate(name);
    }
}

void CatalogKeeper::begin_ddl(const std::string& key, const std::vector<ObjectName>& names) {
    ddl_.lock()->begin(key, names, Clock::now());
}

void CatalogKeeper::end_ddl(const std::string& key, bool invalidates) {
    const auto ddl = ddl_.lock();
    const RecentDdl::Names names = ddl->end(key, Clock::now());
    if (invalidates) {
        invalidate_all(names);
    }
}

bool CatalogKeeper::may_have_changed(const ObjectName& table, Deadline since, const std::string& own_key) {
    return ddl_.lock()->touches(table, since, own_key);
}

void CatalogKeeper::keep_up() {
    {
        const auto ddl = ddl_.lock();
        invalidate_all(ddl->end_overdue(Clock::now()));
    }
    publish_if_changed();
}

void CatalogKeeper::publish_if_changed() {
    if (const auto shared = shared_.lock(); shared->changes == shared->changes_published) {
        return;
    }
    // The copy also keeps the old catalog alive, so that it is not freed under the lock.
    const Shared before = shared_.copy();
    const std::shared_ptr<const Catalog> catalog = without(before.latest, before.redefined);
    const auto shared = shared_.lock();
    if (shared->changes != before.changes || shared->changes == shared->changes_published) {
        return;  // The next call takes in what has changed meanwhile, or another thread was quicker.
    }
    shared->latest = catalog;
    shared->changes_published = shared->changes;
    publish_(catalog, shared->as_of);
    log_.event(Level::info, "catalog_changed",
               json::Object().integer("tables", static_cast<std::int64_t>(catalog->table_count())));
}

}  // namespace firn::proxy::shadow
