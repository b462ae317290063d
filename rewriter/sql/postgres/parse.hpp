// The only module that calls libpg_query.
#pragma once

#include <cstdint>
#include <string>

#include "rewriter/sql/tree.hpp"

namespace firn::sql {

/// libpg_query's parse of a lowered text. It lives in memory of the thread that made it.
class PostgresParse {
public:
    /// Parses `lowered`, and gives each clause of `tree` its expressions. Throws Error.
    PostgresParse(const std::string& lowered, const Tokens& tokens, Tree& tree);
    ~PostgresParse();
    PostgresParse(const PostgresParse&) = delete;
    PostgresParse& operator=(const PostgresParse&) = delete;

    /// libpg_query's fingerprint, with the client's names in place of the placeholders.
    std::uint64_t fingerprint() const;

private:
    void* memory_;
    void* statement_ = nullptr;
};

}  // namespace firn::sql
