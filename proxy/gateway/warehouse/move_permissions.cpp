#include "proxy/gateway/warehouse/move_permissions.hpp"

#include <algorithm>
#include <array>

#include "advisor/attribution.hpp"
#include "proxy/gateway/plan/permissions.hpp"
#include "proxy/routing/codes.hpp"

namespace firn::proxy::gateway {
namespace {

namespace codes = routing::codes;
using policy::Policy;
using policy::Subject;

/// One query, or a write that is built on one.
bool needs_warehouse(const Subject& subject) {
    using enum StatementKind;
    return std::ranges::any_of(std::array{query, create_table_as, insert, merge},
                               [&](StatementKind kind) { return to_string(kind) == subject.kind; });
}

}  // namespace

bool gets_hints(const Policy& policy, const Subject& subject, bool unparsed) {
    return policy.warehouse.mode != policy::WarehouseMode::off && needs_warehouse(subject) &&
           (unparsed || !subject.tables.empty());
}

std::string_view objection_to_move(const Policy& policy, const WantedMove& move,
                                   const std::optional<Reason>& hands_off) {
    const policy::Warehouses& warehouses = policy.warehouse;
    const std::optional<snowflake::Size> usual = warehouses.size_of(std::string(move.from));
    if (usual == move.to) {
        return codes::already_there;
    }
    if (!policy.routes()) {
        return codes::hint_only;
    }
    if (hands_off) {
        return hands_off->code;
    }
    if (!usual || !warehouses.sizes.contains(move.to)) {
        return codes::not_listed;
    }
    return move.in_session && !warehouses.per_statement ? codes::not_per_statement : std::string_view();
}

std::string warehouse_at_login(const Policy& policy, const policy::Caller& caller) {
    if (!policy.routes()) {
        return {};
    }
    const advisor::Attribution claimed =
        advisor::attribute({}, caller.query_tag.value_or(""), caller.application);
    Subject subject;
    subject.tool = claimed.tool;
    subject.source = claimed.id;
    subject.source_in_full = claimed.id_in_full;
    const policy::SizeRule* rule = policy.warehouse.rule_for(subject);
    const std::optional<snowflake::Size> size = rule != nullptr ? rule->size : policy.warehouse.default_size;
    const std::optional<Reason> hands_off = out_of_reach({policy}, caller.user, subject);
    if (!size || !objection_to_move(policy, {caller.warehouse, *size, false}, hands_off).empty()) {
        return {};
    }
    return policy.warehouse.name_of(*size);
}

}  // namespace firn::proxy::gateway
