// The inside of a Catalog.
#pragma once

#include <firn/catalog.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "rewriter/catalog/types.hpp"

namespace firn::catalog {

struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
};

template <typename Value>
using ByName = std::unordered_map<std::string, Value, TextHash, std::equal_to<>>;

struct Table {
    bool is_base_table = false;
    ByName<Type> columns;
    std::uint64_t version = 0;  ///< Its part of the catalog's.

    const Type* find(std::string_view column) const {
        const auto found = columns.find(column);
        return found == columns.end() ? nullptr : &found->second;
    }
};

}  // namespace firn::catalog

namespace firn {

struct Catalog::Index {
    catalog::ByName<catalog::Table> tables;
    std::uint64_t version = 0;

    const catalog::Table* find(std::string_view database, std::string_view schema,
                               std::string_view table) const;

    using Filter =
        std::function<bool(std::string_view database, std::string_view schema, std::string_view table)>;
    std::shared_ptr<const Catalog> without(const Filter& is_left_out) const;
};

}  // namespace firn
