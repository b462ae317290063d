#include "proxy/snowflake/warehouse_size.hpp"

#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {

std::optional<Size> parse_size(std::string_view name) {
    constexpr std::pair<std::string_view, Size> synonyms[] = {
        {"XXLARGE", Size::x2large}, {"X2LARGE", Size::x2large}, {"XXXLARGE", Size::x3large},
        {"X3LARGE", Size::x3large}, {"X4LARGE", Size::x4large}, {"X5LARGE", Size::x5large},
        {"X6LARGE", Size::x6large},
    };
    std::string plain = to_upper(name);
    std::erase(plain, '-');
    for (std::size_t i = 0; i < size_names.size(); ++i) {
        if (equals_ignoring_case(plain, size_names[i])) {
            return static_cast<Size>(i);
        }
    }
    for (const auto& [synonym, size] : synonyms) {
        if (plain == synonym) {
            return size;
        }
    }
    return std::nullopt;
}

}  // namespace firn::proxy::snowflake
