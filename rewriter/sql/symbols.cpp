#include "rewriter/sql/symbols.hpp"

#include <unordered_map>

namespace firn::sql {

Symbol Symbol::find(std::string_view spelling) {
    static const auto by_spelling = [] {
        std::unordered_map<std::string_view, Symbol> symbols;
        for (Symbol symbol; symbol.index_ < std::size(symbol_spellings); ++symbol.index_) {
            symbols.emplace(symbol.spelling(), symbol);
        }
        return symbols;
    }();
    const auto found = by_spelling.find(spelling);
    return found == by_spelling.end() ? Symbol() : found->second;
}

}  // namespace firn::sql
