// prune_projections drops the unread items of CTEs and derived tables, and narrows an inner `*`.
//
//     WITH o AS (SELECT * FROM orders), t AS (SELECT id, amount, note FROM o) SELECT id FROM t
//     WITH o AS (SELECT id FROM orders), t AS (SELECT id FROM o) SELECT id FROM t
//
// analysis/usage.cpp decides which items are needed. A star is narrowed only if every name that might be
// read through it is sure to be there.
#include <algorithm>

#include "rewriter/binder/name_index.hpp"
#include "rewriter/rules/select_list.hpp"
#include "rewriter/rules/spelling.hpp"

namespace firn::rewriting {
namespace {

using namespace sql;
using Needs = std::vector<Usage::Need>;

constexpr Reason dropped_items{"dropped_items", "dropped the items that nothing reads"};
constexpr Reason narrowed_star{"narrowed_star", "narrowed * to the columns that are read"};
constexpr Reason unsure_owner{"unsure_owner",
                              "a name that is read may or may not come through this *: qualify it or "
                              "give a catalog, or, if it is an alias, use its position or expression"};
constexpr Reason case_twins{"case_twins", "two names read through this * differ only by case"};
constexpr Reason name_would_rebind{"name_would_rebind",
                                   "a name written in place of * could mean something else there"};

/// Over a CTE or a derived table, pruning the list below has the same effect.
bool reads_table(const Item& star) {
    return std::ranges::any_of(star.block->sources, [&](const Source* source) {
        return covers(star, *source) && source->query == nullptr && source->kind != SourceKind::function;
    });
}

/// The tokens to write before each name: the star's own qualifier, or one that keeps the name from
/// falling to an outer query. May be empty.
Range qualifier_for(const Item& star, const Tokens& tokens) {
    if (star.qualifier != nullptr) {
        TokenIndex asterisk = star.tokens.first;
        while (!tokens[asterisk].is("*")) {
            ++asterisk;
        }
        return {star.tokens.first, asterisk - 1};
    }
    const Block& block = *star.block;
    if (block.query->outer_block == nullptr || block.sources.size() != 1) {
        return {};
    }
    const Source& source = *block.sources[0];
    // The built-in DUAL does not answer to its name.
    const bool can_qualify = source.name != nullptr && (source.has_alias || source.name->text != "DUAL");
    return can_qualify ? Range::of(source.name_token) : Range();
}

const Reason* why_not_narrow(const Item& star, const Needs& needs, const Tokens& tokens) {
    const Block& block = *star.block;
    if (!std::ranges::all_of(needs, &Usage::Need::is_sure)) {
        return &unsure_owner;
    }
    std::set<Name> folded;
    for (const Usage::Need& need : needs) {
        if (!folded.insert(need.name->folded).second) {
            return &case_twins;
        }
        if (!entries_named(block.items_by_name, need.name).empty()) {
            return &name_would_rebind;
        }
    }
    const bool is_exposed =
        block.query->outer_block != nullptr || (!star.excluded.empty() && block.sources.size() > 1);
    return is_exposed && qualifier_for(star, tokens).empty() ? &name_would_rebind : nullptr;
}

/// As the reader spelled it, unless that is a word that only its place there made a name: after
/// a dot, or, for TOP, anywhere but first.
std::string spelling(const Usage::Need& need, const Tokens& tokens) {
    const Token& token = tokens[need.token];
    const bool owes_it_to_its_place = tokens[need.token - 1].is(".") || token.is("TOP");
    if (owes_it_to_its_place ? may_be_keyword(token) : is_never_a_bare_column(token)) {
        return quote(need.name->text);
    }
    return std::string(tokens.text_of(Range::of(need.token)));
}

/// With its dot. Snowflake takes `cast.*`, but not `cast.id`.
std::string prefix_for(const Item& star, const Tokens& tokens) {
    const Range qualifier = qualifier_for(star, tokens);
    if (qualifier.empty()) {
        return "";
    }
    const Token& first = tokens[qualifier.first];
    const bool needs_quotes = qualifier.size() == 1 && may_be_keyword(first);
    return (needs_quotes ? quote(first.name->text) : std::string(tokens.text_of(qualifier))) + ".";
}

void narrow(Pass& pass, const Item& star, const Usage& usage) {
    const std::optional<Needs> needs = usage.read_through(star);
    if (!needs || needs->empty() || !reads_table(star)) {
        return;
    }
    if (const Reason* reason = why_not_narrow(star, *needs, pass.tokens)) {
        pass.declined(star.tokens.first, *reason);
        return;
    }
    const std::string prefix = prefix_for(star, pass.tokens);
    std::string list;
    for (const Usage::Need& need : *needs) {
        list += list.empty() ? "" : ", ";
        list += prefix + spelling(need, pass.tokens);
    }
    pass.edits.replace(star.tokens, {list});
    pass.applied(star.tokens.first, narrowed_star);
}

void prune(Pass& pass, const Block& block, const Usage& usage) {
    for (const Item& item : block.items) {
        if (const Reason* reason = usage.why_kept(item)) {
            pass.declined(item.tokens.first, *reason);
        }
        if (item.is_star && usage.is_needed(item)) {
            narrow(pass, item, usage);
        }
    }
    if (erase_unneeded_items(pass, block, usage)) {
        pass.applied(block.tokens.first, dropped_items);
    }
}

bool is_inner(const Query& query) {
    return query.role == QueryRole::cte || query.role == QueryRole::derived_table;
}

void run(Pass& pass) {
    const auto& queries = pass.statement.queries;
    if (std::ranges::none_of(queries, [](const Query* query) { return is_inner(*query); })) {
        return;
    }
    const Usage usage(pass.statement,
                      {.must_stay = [&](const Item& item) { return pass.why_must_stay(item.tokens); }});
    for (const Query* query : queries) {
        if (const Reason* reason = usage.why_whole(*query); reason != nullptr && is_inner(*query)) {
            pass.declined(query->tokens.first, *reason);
        } else if (query->block != nullptr) {
            prune(pass, *query->block, usage);
        }
    }
}

}  // namespace

const Rule prune_projections{
    .name = "prune_projections",
    .summary = "Drops unread items of CTEs and derived tables, and narrows an inner * to the columns read",
    .run = run,
};

}  // namespace firn::rewriting
