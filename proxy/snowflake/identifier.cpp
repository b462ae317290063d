#include "proxy/snowflake/identifier.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "proxy/base/text.hpp"
#include "rewriter/sql/names.hpp"

namespace firn::proxy::snowflake {

std::optional<std::string> stored_name(std::string_view written) {
    if (written.size() > 2 && written.starts_with('"') && written.ends_with('"')) {
        const std::string inside(written.substr(1, written.size() - 2));
        return boost::replace_all_copy(inside, R"("")", R"(")");
    }
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; };
    if (!std::ranges::all_of(written, is_plain)) {
        return std::nullopt;
    }
    return to_upper(written);
}

std::string written_name(std::string_view stored) {
    return stored_name(stored) == stored ? std::string(stored) : sql::quote(stored);
}

std::array<std::string, 3> parts_of(std::string_view name) {
    std::array<std::string, 3> parts;
    bool quoted = false;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (quoted && name.substr(i, 2) == R"("")") {
            parts[2] += name[i++];
        } else if (name[i] == '"') {
            quoted = !quoted;
        } else if (name[i] == '.' && !quoted) {
            parts = {parts[1], parts[2], ""};
        } else {
            parts[2] += name[i];
        }
    }
    return parts;
}

}  // namespace firn::proxy::snowflake
