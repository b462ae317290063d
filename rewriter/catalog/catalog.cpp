#include <algorithm>

#include "rewriter/catalog/index.hpp"
#include "rewriter/sql/hash.hpp"
#include "rewriter/sql/names.hpp"

namespace firn {
namespace {

std::string join(std::initializer_list<std::string_view> parts) {
    std::string key;
    for (const std::string_view part : parts) {
        key.append(part).push_back('\0');
    }
    return key;
}

std::string upper(std::string text) {
    std::ranges::transform(text, text.begin(), sql::upper);
    return text;
}

}  // namespace

const catalog::Table* Catalog::Index::find(std::string_view database, std::string_view schema,
                                           std::string_view table) const {
    const auto found = tables.find(join({database, schema, table}));
    return found == tables.end() ? nullptr : &found->second;
}

std::shared_ptr<const Catalog> Catalog::Index::without(const Filter& is_left_out) const {
    auto rest = std::make_shared<Catalog>(std::vector<CatalogRow>());
    for (const auto& [key, table] : tables) {
        // Each part of a key ends in a zero, and so reads as a C string.
        const std::string_view database = key.data();
        const std::string_view schema = &key[database.size() + 1];
        if (!is_left_out(database, schema, &key[database.size() + schema.size() + 2])) {
            rest->index_->tables.emplace(key, table);
            rest->index_->version += table.version;
        }
    }
    return rest;
}

Catalog::Catalog(const std::vector<CatalogRow>& rows) : index_(std::make_unique<Index>()) {
    for (const CatalogRow& row : rows) {
        const std::string key = join({row.database, row.schema, row.table});
        catalog::Table& table = index_->tables[key];
        table.is_base_table = upper(row.table_type) == "BASE TABLE";

        catalog::Type type{catalog::family_of(upper(row.data_type.substr(0, row.data_type.find('('))))};
        if (row.collation_known) {
            type.collation = row.collation;
        }
        // Two rows that disagree, as a dropped table and its successor may, prove no type.
        const auto [column, is_new] = table.columns.emplace(row.column, type);
        if (!is_new && (column->second.family != type.family || column->second.collation != type.collation)) {
            column->second = {};
        }
        // A sum, so that the order of the rows does not matter.
        const std::uint64_t hash =
            sql::hash(join({key, row.column, row.data_type, row.table_type, row.collation}),
                      row.collation_known ? 1 : 0);
        table.version += hash;
        index_->version += hash;
    }
}

Catalog::~Catalog() = default;

std::uint64_t Catalog::version() const {
    return index_->version;
}

std::size_t Catalog::table_count() const {
    return index_->tables.size();
}

}  // namespace firn
