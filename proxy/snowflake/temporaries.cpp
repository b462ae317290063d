#include "proxy/snowflake/temporaries.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

constexpr std::size_t most_names = 200;

/// Short, since each statement copies its session.
std::string hash_of(std::string_view name) {
    return name.empty() ? "" : std::to_string(static_cast<std::uint32_t>(quick_hash(to_upper(name))));
}

void add_hash(std::vector<std::string>& hashes, const std::string& hash) {
    if (contains(hashes, hash) || contains(hashes, "")) {
        return;
    }
    if (hash.empty() || hashes.size() >= most_names) {
        hashes.assign(1, "");
    } else {
        hashes.push_back(hash);
    }
}

}  // namespace

void Temporaries::add(std::string_view name) {
    add_hash(hashes, hash_of(name));
}

void Temporaries::add_all(const Temporaries& others) {
    for (const std::string& hash : others.hashes) {
        add_hash(hashes, hash);
    }
}

bool Temporaries::may_include(std::string_view name) const {
    return !empty() && (hashes.front().empty() || contains(hashes, hash_of(name)));
}

}  // namespace firn::proxy::snowflake
