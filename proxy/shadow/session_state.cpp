// SessionState, of effects.hpp: what a client's session has that a trial's would lack.
#include "proxy/shadow/effects.hpp"
#include "rewriter/sql/tokens.hpp"

namespace firn::proxy::shadow {

void SessionState::apply(const Effects& effects, bool autocommit) {
    for (const auto& [name, value] : effects.parameters) {
        parameters_[name] = value;
    }
    in_transaction_ =
        effects.in_transaction.value_or(in_transaction_) || (effects.ends_with_dml && !autocommit);
}

Reason SessionState::objection_to(std::string_view sql, const snowflake::Temporaries& temporaries) const {
    if (in_transaction_) {
        return "open_transaction";
    }
    sql::NameTable names;
    const sql::Tokens tokens = sql::lex(sql, names);
    for (sql::TokenIndex at = 0; at < tokens.size() && !temporaries.empty(); ++at) {
        const sql::Token& token = tokens[at];
        // As in IDENTIFIER('t') and TABLE(?), which may name any.
        const bool is_named_by_value =
            token.is_any({"IDENTIFIER", "TABLE"}) && tokens[at + 1].is("(") && tokens[at + 2].name == nullptr;
        if (is_named_by_value || (token.name != nullptr && temporaries.may_include(token.name->text))) {
            return "temporary_table";
        }
    }
    return {};
}

std::size_t SessionState::bytes() const {
    constexpr std::size_t entry = 400;  // A node, and a name of the longest kind.
    return sizeof(SessionState) + entry * parameters_.size();
}

}  // namespace firn::proxy::shadow
