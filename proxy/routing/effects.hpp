// What a statement's text does to its session, as far as that bears on switching warehouses there.
#pragma once

#include <firn/outline.hpp>
#include <string_view>

namespace firn::proxy::routing {

/// Those that stand in the way of a switch are true if in doubt.
struct Effects {
    bool known = false;  ///< The text was read.
    bool reads_last_query_id = false;
    bool reads_current_warehouse = false;
    bool chooses_warehouse = false;
    bool calls_procedure = false;  ///< Which may choose a warehouse unseen.
    bool begins_transaction = false;
    bool ends_transaction = false;
};

Effects effects_of(std::string_view sql, const Outline& outline);

}  // namespace firn::proxy::routing
