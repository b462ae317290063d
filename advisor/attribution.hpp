// Which tool sent a statement, and for which dashboard or model.
// Only listed ids are taken: never a user, an email address or a title. All of it is the client's own claim.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace firn::advisor {

struct Attribution {
    /// dbt, looker, tableau, metabase, sigma, powerbi, hex, mode or superset. Empty if unknown.
    std::string tool;
    /// What `id` names: model, test, snapshot, seed, node, dashboard, workbook, card, project or report.
    std::string kind;
    /// Up to 200 letters, digits, and `_ . -`. Empty if the tool names nothing.
    std::string id;
    /// If `id` is shortened. Only for matching, since it may spell out literals.
    std::string id_in_full;

    /// Such as "metabase dashboard 3", "dbt model.shop.orders" or "looker".
    std::string label() const;
    bool operator==(const Attribution&) const = default;
};

/// `comments` are as firn::outline gives them. Any argument may be empty. Safe on any thread.
Attribution attribute(std::span<const std::string_view> comments, std::string_view query_tag,
                      std::string_view application);

}  // namespace firn::advisor
