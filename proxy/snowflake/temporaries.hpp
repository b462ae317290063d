// The temporary tables and views that a session may have. Each hides any other object of its name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace firn::proxy::snowflake {

/// By the last part of their names, in any case. It errs towards a match.
struct Temporaries {
    /// An empty name stands for one that firn cannot tell.
    void add(std::string_view name);
    void add_all(const Temporaries& others);
    bool may_include(std::string_view name) const;
    bool empty() const { return hashes.empty(); }

    bool operator==(const Temporaries&) const = default;

    /// Not the names, which may come from a literal or a bind. An empty one matches every name.
    std::vector<std::string> hashes;
};

}  // namespace firn::proxy::snowflake
