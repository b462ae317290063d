// Whether a text can be run again in another session without harm, and give the same rows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "proxy/shadow/reasons.hpp"

namespace firn::proxy::shadow {

struct Repeatable {
    Reason objection;
    /// The text itself, or the query inside a write. Empty if there is an objection.
    std::string query;
    bool is_inside_a_write = false;
    /// With this many rows or more, a LIMIT without ORDER BY may have picked them.
    std::optional<std::int64_t> arbitrary_from_rows;
    std::string culprit;  ///< The word that the objection is to, if it is to one.
};

/// Parses the text, so it is not for an I/O thread.
Repeatable repeatable_part(std::string_view sql);

/// The `bindings` of a request's body, as JSON: empty if it has none, and unset if they cannot be reused.
std::optional<std::string> binds_in(const std::string& body);

}  // namespace firn::proxy::shadow
