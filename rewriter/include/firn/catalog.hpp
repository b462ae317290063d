// What firn knows about tables: their columns and types, as of some past moment.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <firn/export.h>

namespace firn {

struct FIRN_API CatalogError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// One row of INFORMATION_SCHEMA.COLUMNS. Names are exact, as Snowflake stores them.
struct CatalogRow {
    std::string database;
    std::string schema;
    std::string table;
    std::string column;
    std::string data_type;
    /// TABLE_TYPE from INFORMATION_SCHEMA.TABLES, such as "BASE TABLE". Empty if unknown.
    std::string table_type;
    /// Whether `collation` was exported. An empty collation then means "none".
    bool collation_known = false;
    std::string collation;
};

/// Immutable, so one catalog can serve every thread. It may be stale: see docs/rules.md.
class FIRN_API Catalog {
public:
    explicit Catalog(const std::vector<CatalogRow>& rows);
    ~Catalog();

    /// Reads the text of a CSV export. Throws CatalogError, naming the line and the cause.
    static std::shared_ptr<const Catalog> from_csv(std::string_view text);

    /// A hash of the contents, for cache keys.
    std::uint64_t version() const;
    std::size_t table_count() const;

    struct Index;
    const Index& index() const { return *index_; }

private:
    std::unique_ptr<Index> index_;
};

}  // namespace firn
