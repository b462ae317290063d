#include "proxy/routing/effects.hpp"

#include "proxy/base/text.hpp"

namespace firn::proxy::routing {
namespace {

/// RESULT_SCAN(-1) is the last query's result too. Only a quoted id is sure not to be such an index.
bool scans_result_by_index(std::string_view upper) {
    constexpr std::string_view name = "RESULT_SCAN";
    for (std::size_t at = upper.find(name); at != std::string_view::npos; at = upper.find(name, at)) {
        at = upper.find_first_not_of("( \t\r\n", upper.find('(', at));
        if (at == std::string_view::npos || upper[at] != '\'') {
            return true;
        }
    }
    return false;
}

}  // namespace

Effects effects_of(std::string_view sql, const Outline& outline) {
    // A search, not a parse: these may stand in a script or in EXECUTE IMMEDIATE's string.
    const std::string upper = to_upper(sql);
    const auto mentions = [&](std::string_view word) { return upper.find(word) != std::string::npos; };
    const std::string words = join(outline.leading_words, " ");
    const bool is_script = outline.kind == StatementKind::multiple || words.starts_with("EXECUTE");

    Effects effects;
    effects.known = true;
    effects.reads_last_query_id = mentions("LAST_QUERY_ID") || scans_result_by_index(upper);
    effects.reads_current_warehouse = mentions("CURRENT_WAREHOUSE");
    if (is_script) {
        effects.chooses_warehouse = mentions("WAREHOUSE");
        effects.calls_procedure = mentions("CALL");
        effects.begins_transaction = mentions("BEGIN") || mentions("TRANSACTION");
    } else {
        effects.chooses_warehouse = words.starts_with("USE WAREHOUSE");
        effects.calls_procedure = words.starts_with("CALL");
        effects.begins_transaction = words.starts_with("BEGIN") || words.starts_with("START");
        effects.ends_transaction = words.starts_with("COMMIT") || words.starts_with("ROLLBACK");
    }
    return effects;
}

}  // namespace firn::proxy::routing
