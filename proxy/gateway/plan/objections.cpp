#include "proxy/gateway/plan/objections.hpp"

#include <algorithm>
#include <array>

#include "proxy/base/text.hpp"

namespace firn::proxy::gateway {
namespace {

bool is_letter(unsigned char c) {
    return std::isalpha(c) != 0;
}

bool says_off(std::string_view comment) {
    constexpr std::string_view prefix = "firn:";
    constexpr std::string_view word = "off";
    const std::string lower = to_lower(trim(comment));
    for (std::size_t at = lower.find(prefix); at != std::string::npos; at = lower.find(prefix, at + 1)) {
        const std::string_view rest = trim(std::string_view(lower).substr(at + prefix.size()));
        if (rest == word || (rest.starts_with(word) && !is_letter(rest[word.size()]))) {
            return true;
        }
    }
    return false;
}

}  // namespace

bool opts_out(const Outline& outline) {
    return std::ranges::any_of(outline.comments, says_off);
}

std::optional<Reason> objection_to_text(StatementKind kind, bool opts_out, bool reads_last_query_id) {
    if (opts_out) {
        return reasons::opted_out;
    }
    if (kind == StatementKind::multiple) {
        return reasons::several_statements;
    }
    if (reads_last_query_id) {
        return reasons::last_query_id;
    }
    if (kind == StatementKind::stored_query || kind == StatementKind::other) {
        return reasons::stored_text;
    }
    return std::nullopt;
}

std::optional<Reason> objection_of_parameters(const snowflake::Parameters& parameters, std::string_view sql) {
    if (parameters.quoted_identifiers_ignore_case && sql.find('"') != std::string_view::npos) {
        return reasons::quoted_case;
    }
    if (parameters.transaction_abort_on_error) {
        return reasons::aborts_on_error;
    }
    return std::nullopt;
}

bool rule_out(const snowflake::Parameters& parameters, const ledger::Recipe& recipe, std::string_view sql) {
    return objection_of_parameters(parameters, sql) || (parameters.search_path && recipe.uses_catalog);
}

bool rule_out_some_rewrite(const snowflake::Parameters& parameters) {
    return parameters.quoted_identifiers_ignore_case || parameters.transaction_abort_on_error ||
           parameters.search_path;
}

bool holds_under_any_policy(std::string_view code) {
    using namespace reasons;
    static constexpr std::array lasting = {
        unreadable,    unparsed,    no_query,      unknown_session, opted_out,       several_statements,
        last_query_id, stored_text, describe_only, quoted_case,     aborts_on_error, cannot_compile_first,
        out_of_step,
    };
    return std::ranges::find(lasting, code, &Reason::code) != lasting.end();
}

}  // namespace firn::proxy::gateway
