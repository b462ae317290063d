#include "proxy/shadow/catalog_keeper.hpp"

#include "proxy/shadow/trial.hpp"
#include "rewriter/catalog/index.hpp"

namespace firn::proxy::shadow {
namespace {

using snowflake::ServiceError;

/// After DDL or a failure, the next fetch comes within this part of the interval.
constexpr int sooner = 12;
constexpr std::size_t max_redefined = 100'000;

std::string columns_query(const std::string& database) {
    const std::string schema = snowflake::quote_name(database) + ".INFORMATION_SCHEMA";
    return "SELECT c.table_schema, c.table_name, c.column_name, c.data_type, t.table_type, c.collation_name "
           "FROM " +
           schema + ".COLUMNS c JOIN " + schema +
           ".TABLES t "
           "ON t.table_schema = c.table_schema AND t.table_name = c.table_name "
           "WHERE c.table_schema <> 'INFORMATION_SCHEMA'";
}

bool covers(const std::set<ObjectName>& names, const CatalogRow& row) {
    return names.contains({row.database, row.schema, row.table}) ||
           names.contains({row.database, row.schema}) || names.contains({row.database});
}

}  // namespace

FetchedCatalog fetch_catalog(snowflake::ServiceSession& session) {
    FetchedCatalog fetched;
    const snowflake::QueryResult databases = session.run({"SHOW DATABASES"});
    for (const snowflake::Row& entry : databases.rows) {
        const std::string database = value_of(databases, entry, "name");
        if (database == "SNOWFLAKE") {
            continue;
        }
        const auto add = [&](const std::vector<snowflake::Column>&, const snowflake::Row& row) {
            const auto text = [&](std::size_t column) { return row.at(column).value_or(""); };
            fetched.rows.push_back({database, text(0), text(1), text(2), text(3), text(4), true, text(5)});
        };
        const std::size_t rows_before = fetched.rows.size();
        try {
            session.run({columns_query(database)}, add);
        } catch (const ServiceError& error) {
            fetched.rows.resize(rows_before);
            fetched.failures[database] = error.code;
        }
    }
    return fetched;
}

CatalogKeeper::CatalogKeeper(snowflake::ServiceLogin& login, Duration interval, Publish publish, Log& log)
    : login_(login),
      interval_(interval),
      publish_(std::move(publish)),
      log_(log),
      thread_(Duration(200), [this] { step(); }) {}

void CatalogKeeper::invalidate(const ObjectName& name) {
    const auto shared = shared_.lock();
    shared->redefined.insert(shared->redefined.size() < max_redefined ? name : ObjectName{name.database});
    shared->next_fetch = std::min(shared->next_fetch, Clock::now() + interval_ / sooner);
    const bool is_affected =
        shared->published && (name.table.empty() || shared->published->index().find(
                                                        name.database, name.schema, name.table) != nullptr);
    if (is_affected) {
        // A catalog cannot be edited, and building one is too slow for this thread. Until then there is none.
        publish_(nullptr, shared->fetched_at);
    }
}

void CatalogKeeper::step() {
    if (const Deadline due = shared_.lock()->next_fetch; Clock::now() >= due) {
        fetch();
    }
    publish_without_redefined();
}

void CatalogKeeper::fetch() {
    const Deadline started = Clock::now();
    shared_.lock()->next_fetch = started + interval_;
    try {
        snowflake::ServiceSession session(login_, {{"QUERY_TAG", "firn:catalog"}});
        FetchedCatalog fetched = fetch_catalog(session);
        for (const auto& [database, code] : fetched.failures) {
            log_.event(Level::warning, "catalog_fetch_failed",
                       json::Object().string("database", database).string("code", code));
        }
        rows_ = std::move(fetched.rows);
        rows_changed_ = true;
        shared_.lock()->fetched_at = started;
    } catch (const std::exception& error) {
        shared_.lock()->next_fetch = Clock::now() + interval_ / sooner;
        log_.event(Level::error, "catalog_fetch_failed", json::Object().string("cause", error.what()));
    }
}

void CatalogKeeper::publish_without_redefined() {
    const std::set<ObjectName> redefined = std::exchange(shared_.lock()->redefined, {});
    if (redefined.empty() && !rows_changed_) {
        return;
    }
    rows_changed_ |= std::erase_if(rows_, [&](const CatalogRow& row) { return covers(redefined, row); }) > 0;
    // The old one is kept alive here, so that it is not an I/O thread that has to free it.
    const std::shared_ptr<const Catalog> old = shared_.lock()->published;
    const auto catalog = rows_changed_ ? std::make_shared<const Catalog>(rows_) : old;
    const auto shared = shared_.lock();
    if (!catalog || !shared->redefined.empty()) {
        return;  // More was redefined meanwhile, so the next step does this again.
    }
    shared->published = catalog;
    publish_(catalog, shared->fetched_at);
    if (std::exchange(rows_changed_, false)) {
        log_.event(Level::info, "catalog_changed",
                   json::Object().integer("tables", static_cast<std::int64_t>(catalog->table_count())));
    }
}

}  // namespace firn::proxy::shadow
