// qualify_dedup moves a reader's test on ROW_NUMBER, RANK or DENSE_RANK into QUALIFY.
//
//     SELECT * FROM (SELECT id, ROW_NUMBER() OVER (...) AS rn FROM t) WHERE rn = 1
//     SELECT id, ROW_NUMBER() OVER (...) AS rn FROM t QUALIFY ROW_NUMBER() OVER (...) = 1
//
// The window is repeated because `t` may have a column `rn`, which could win over the alias. The rank column
// goes if nothing else reads it, and the outer SELECT goes if it has nothing left to do.
#include <algorithm>
#include <array>
#include <unordered_set>

#include "rewriter/analysis/keys.hpp"
#include "rewriter/binder/name_index.hpp"
#include "rewriter/rules/select_list.hpp"
#include "rewriter/rules/spelling.hpp"

namespace firn::rewriting {
namespace {

using namespace sql;

constexpr Reason moved_test{"moved_test", "moved the test on the rank into QUALIFY"};
constexpr Reason merged_blocks{"merged_blocks", "dropped the outer SELECT, which had nothing left to do"};
constexpr Reason not_a_constant_test{
    "not_a_constant_test", "the rank is not compared with a number in a top-level AND term of WHERE"};
constexpr Reason several_readers{"several_readers",
                                 "the ranked CTE has other readers, which need all its rows"};
constexpr Reason optional_side{"optional_side", "the ranked query is on the optional side of an outer join"};
constexpr Reason limited_rows{"limited_rows",
                              "LIMIT, TOP or SAMPLE picks rows between the ranking and the test"};
constexpr Reason feeds_table_function{
    "feeds_table_function",
    "a table function or lateral subquery beside the ranked query may keep state from row to row"};
constexpr Reason groups_by_all{
    "groups_by_all", "the ranked SELECT has GROUP BY ALL, beside which firn's tests cannot run QUALIFY"};
constexpr Reason unstable_window{
    "unstable_window",
    "the window holds a subquery or something unstable, so it might rank differently in QUALIFY"};
constexpr Reason counts_rows{
    "counts_rows", "a call such as SEQ4() or NEXTVAL could give other values once QUALIFY has dropped rows"};
constexpr Reason window_holds_bind{"window_holds_bind",
                                   "the window holds a ?, so it cannot be written again"};
constexpr Reason alias_in_window{
    "alias_in_window", "a name in the window is also an alias, and could mean something else in QUALIFY"};

bool is_ranking(const Expr& expr) {
    return expr.window != nullptr &&
           (expr.calls("ROW_NUMBER") || expr.calls("RANK") || expr.calls("DENSE_RANK"));
}

/// One test that can move from `reader`'s WHERE into the block of `rank`.
struct Move {
    const Block* reader;
    const Expr* term;
    const Reference* reference;
    const Item* rank;
};

/// The rank item that a reference in `reader` is sure to mean, or null.
const Item* rank_behind(const Reference& reference, const Block& reader, const Columns& columns) {
    const Source* source = reference.only_source();
    if (source == nullptr || source->block != &reader || source->query == nullptr) {
        return nullptr;
    }

    const std::optional<Candidate> origin = columns.origin(*source, reference.name);
    return origin && !origin->item->is_star && is_ranking(*origin->item->expr) ? origin->item : nullptr;
}

/// Whether `term` is `column = 1`, `2 > column`, `column BETWEEN 1 AND 3`, `column IN (1, 2)` or the like.
bool compares_with_numbers(const Expr& term, const Expr& column, const Tokens& tokens) {
    if (term.kind != ExprKind::comparison && term.kind != ExprKind::between &&
        term.kind != ExprKind::in_list) {
        return false;
    }
    return std::ranges::all_of(term.args, [&](const Expr* side) {
        const Token& first = tokens[side->token];
        const bool is_number =
            side->kind == ExprKind::literal && (first.kind == TokenKind::number || first.is("("));
        // Unlike ?, a named bind may move.
        return side == &column || is_number || (side->kind == ExprKind::parameter && first.is(":"));
    });
}

/// Whether the text shows that the rank's alias can only mean the rank in QUALIFY.
bool alias_is_clear(const Item& rank, const Statement& statement) {
    const Block& block = *rank.block;
    const auto lacks_it = [&](const Source* source) {
        return statement.columns.presence(*source, rank.alias) == Presence::absent;
    };
    return rank.alias != nullptr && !may_be_keyword(statement.tokens[rank.tokens.end - 1]) &&
           block.query->outer_block == nullptr && column_list_over(block).empty() &&
           entries_named(block.items_by_name, rank.alias).size() == 1 &&
           std::ranges::all_of(block.sources, lacks_it);
}

/// Whether the window's keys have the same values each time. Even an alias may be evaluated again.
bool has_stable_keys(const Item& rank) {
    bool is_stable = names_only_stable_aliases(rank);
    for_each_child(*rank.expr, [&](const Expr& key) { is_stable &= key.traits.is_stable(); });
    return is_stable;
}

/// Whether a value in this text may depend on how many rows came before, as even RANDOM(seed)'s does.
bool may_count_rows(Range text, const Statement& statement) {
    constexpr std::string_view counters[] = {"SEQ1", "SEQ2", "SEQ4", "SEQ8"};
    const Tokens& tokens = statement.tokens;
    statement.columns.spend(text.size() / 16);
    for (TokenIndex i = text.first; i < text.end; ++i) {
        const bool is_call = tokens[i].name != nullptr && tokens[i + 1].is("(");
        const std::string_view function = is_call ? tokens[i].name->folded->text : "";
        const bool is_seeded = function == "RANDOM" && !tokens[i + 2].is(")");
        if (is_seeded || std::ranges::count(counters, function) > 0 || is_side_effect(i, tokens)) {
            return true;
        }
    }
    return false;
}

/// By its alias, or by its place in a CTE's column list.
bool may_be_called(const Item& rank, Name name, const Tokens& tokens) {
    const Range list = column_list_over(*rank.block);
    const auto position = static_cast<std::size_t>(&rank - rank.block->items.data());
    return may_match(name, rank.name) ||
           (position < length_of(list) && may_match(name, name_at(list, position, tokens)));
}

const Reason* why_not_repeat(const Item& rank, const Tokens& tokens) {
    if (tokens.has_positional_bind(rank.value)) {
        return &window_holds_bind;
    }
    for (const Reference* reference : rank.references) {
        const bool is_only_an_alias = reference->only() != nullptr && reference->only()->item != nullptr;
        // In its own item a name cannot mean the rank, but in QUALIFY it could.
        const bool names_rank =
            reference->qualifier == nullptr && may_be_called(rank, reference->name, tokens);
        // QUALIFY also sees the items after the rank, and refuses a name that two of them have.
        const bool names_two_items = reference->qualifier == nullptr &&
                                     entries_named(rank.block->items_by_name, reference->name).size() > 1;
        if (names_rank || names_two_items || (reference->may_be_alias() && !is_only_an_alias)) {
            return &alias_in_window;
        }
    }
    return nullptr;
}

/// A user's table function gets its rows before WHERE applies, and may sum them up.
bool may_keep_state(const Source* source) {
    const Expr* call = source->call;
    if (call == nullptr) {
        return source->is_lateral;  // A subquery, which may call one.
    }
    return source->is_lateral && !call->calls("FLATTEN") && !call->calls("SPLIT_TO_TABLE") &&
           !call->calls("STRTOK_SPLIT_TO_TABLE");
}

const Reason* why_not_move(const Move& move, const Statement& statement) {
    const Source& source = *move.reference->only_source();
    const Block& ranked = *move.rank->block;
    if (!compares_with_numbers(*move.term, *move.reference->expr, statement.tokens)) {
        return &not_a_constant_test;
    }
    if (move.reader->is_opaque) {
        return &opaque_block;
    }
    if (move.reader->query->is_frozen || ranked.query->is_frozen) {
        return &text_is_a_name;
    }
    if (source.cte != nullptr && source.cte->has_hidden_readers) {
        return &hidden_reader;
    }
    if (source.cte != nullptr && source.cte->readers.size() > 1) {
        return &several_readers;
    }
    if (source.is_optional) {
        return &optional_side;
    }
    if (ranked.has_top || ranked.query->has_limit || source.has_modifier()) {
        return &limited_rows;
    }
    statement.columns.spend(move.reader->sources.size() / 8);
    if (std::ranges::any_of(move.reader->sources, may_keep_state)) {
        return &feeds_table_function;
    }
    if (ranked.groups_by_all) {
        return &groups_by_all;
    }
    if (!has_stable_keys(*move.rank)) {
        return &unstable_window;
    }
    const Range items{ranked.tokens.first, ranked.items.back().tokens.end};
    const Range order_by{ranked.tokens.end, std::max(ranked.tokens.end, ranked.query->tokens.end)};
    const auto counts = [&](Range text) { return may_count_rows(text, statement); };
    if (std::ranges::any_of(std::array{items, ranked.qualify.tokens, order_by, move.reader->where.tokens},
                            counts)) {
        return &counts_rows;
    }
    return alias_is_clear(*move.rank, statement) ? nullptr : why_not_repeat(*move.rank, statement.tokens);
}

std::optional<Move> find_move(Pass& pass, const Block& reader, const Expr& term) {
    std::optional<Move> found;
    for_each_reference(term, [&](const Reference& reference) {
        const Item* rank = rank_behind(reference, reader, pass.statement.columns);
        if (rank == nullptr) {
            return;
        }
        const Move move{&reader, &term, &reference, rank};
        if (const Reason* reason = why_not_move(move, pass.statement)) {
            pass.declined(reference.expr->tokens.first, *reason);
        } else {
            found = move;
        }
    });
    return found;
}

/// Neighbouring terms share an AND, and one block takes one test at a time. The next pass takes the rest.
std::vector<Move> find_moves(Pass& pass) {
    std::vector<Move> moves;
    std::unordered_set<const Block*> ranked;
    for (const Block& reader : pass.statement.tree.blocks) {
        if (std::ranges::none_of(reader.sources, &Source::query)) {
            continue;
        }
        bool previous_moves = false;
        for_each_term(reader.where.condition, [&](const Expr& term) {
            const std::optional<Move> move = previous_moves ? std::nullopt : find_move(pass, reader, term);
            previous_moves = move && ranked.insert(move->rank->block).second;
            if (previous_moves) {
                moves.push_back(*move);
            }
        });
    }
    return moves;
}

/// A line break and indent like those before the token, or else a space.
std::string separator_like(TokenIndex token, const Tokens& tokens) {
    const std::string_view before = tokens.text.substr(0, tokens[token].begin);
    const std::size_t last = before.find_last_not_of(" \t");
    if (last == std::string_view::npos || before[last] != '\n') {
        return " ";
    }
    return std::string(before.substr(last > 0 && before[last - 1] == '\r' ? last - 1 : last));
}

void add_to_qualify(Pass& pass, const Move& move, bool rank_stays) {
    const Tokens& tokens = pass.tokens;
    const Item& rank = *move.rank;
    const Block& block = *rank.block;
    const TokenIndex select = block.tokens.first;

    Pieces pieces;
    if (block.qualify.condition == nullptr) {
        const TokenIndex from = block.sources.empty() ? select : block.sources.front()->tokens.first - 1;
        pieces.emplace_back(separator_like(from, tokens) + pass.keyword("QUALIFY ", select));
    } else {
        const bool needs_brackets = block.qualify.condition->kind == ExprKind::disjunction;
        if (needs_brackets) {
            pass.edits.insert_before(block.qualify.tokens.first + 1, {"("});
        }
        pieces.emplace_back((needs_brackets ? ")" : "") + pass.keyword(" AND ", select));
    }
    // The term is copied with the rank in place of the reference.
    const Range term = tokens.balanced(move.term->tokens);
    const Range name = move.reference->expr->tokens;
    if (term.first != name.first) {
        pieces.insert(pieces.end(), {Verbatim{{term.first, name.first}}, " "});
    }
    const bool by_alias = rank_stays && alias_is_clear(rank, pass.statement);
    pieces.emplace_back(by_alias ? Piece(std::string(tokens.text_of(Range::of(rank.tokens.end - 1))))
                                 : Piece(Verbatim{rank.value}));
    if (name.end != term.end) {
        pieces.insert(pieces.end(), {" ", Verbatim{{name.end, term.end}}});
    }
    pass.edits.insert_after(block.tokens.end - 1, std::move(pieces));
}

void erase_term(Pass& pass, const Move& move) {
    const Range term = pass.tokens.with_brackets(move.term->tokens);
    if (move.term == move.reader->where.condition) {
        pass.edits.erase_with_space_before(move.reader->where.tokens);
    } else if (pass.tokens[term.first - 1].is("AND")) {
        pass.edits.erase_with_space_before({term.first - 1, term.end});
    } else {
        pass.edits.erase_with_space_after({term.first, term.end + 1});
    }
}

/// Whether the reader's list yields exactly the columns that the ranked block will have, in their order.
bool repeats_columns(const Block& reader, const Block& ranked, const Usage& usage) {
    std::vector<Name> names;
    for (const Item& item : ranked.items) {
        if (usage.is_needed(item)) {
            names.push_back(item.name);
        }
    }
    if (reader.items.size() == 1 && reader.has_star()) {
        const auto is_same = [](const auto& a, const auto& b) { return a.first == b.first; };
        return reader.items.front().excluded.empty() &&
               std::ranges::adjacent_find(ranked.items_by_name, is_same) == ranked.items_by_name.end();
    }
    return std::ranges::equal(reader.items, names, [&](const Item& item, Name name) {
        return name != nullptr && item.name == name && !item.defines_alias &&
               item.expr->reference->only_source() == reader.sources.front();
    });
}

/// Whether the reader's ORDER BY would sort by the same values if it stood on the ranked block.
bool order_carries_over(const Block& reader, const Block& ranked, const Columns& columns) {
    return std::ranges::all_of(reader.query->order_by, [&](const Expr* key) {
        if (key->reference == nullptr || key->reference->qualifier != nullptr || ranked.sources.size() != 1) {
            return key->kind == ExprKind::literal;
        }
        const std::optional<Candidate> origin = columns.origin(*reader.sources.front(), key->reference->name);
        const bool is_output =
            reader.has_star() || !entries_named(reader.items_by_name, key->reference->name).empty();
        return origin && is_output && !origin->item->defines_alias && reader.query->outer_block == nullptr;
    });
}

bool can_merge(const Move& move, const Usage& usage, const Columns& columns) {
    const Block& reader = *move.reader;
    const Query& outer = *reader.query;
    const Source& source = *reader.sources.front();
    const Block& ranked = *move.rank->block;
    const Query& inner = *ranked.query;
    const bool only_filters = reader.sources.size() == 1 && move.term == reader.where.condition &&
                              !reader.is_distinct && !reader.has_top && reader.group_by.empty() &&
                              !reader.groups_by_all && reader.having.condition == nullptr &&
                              reader.qualify.condition == nullptr;
    if (!only_filters || source.kind != SourceKind::subquery || !source.column_list.empty() ||
        !column_list_over(reader).empty()) {
        return false;
    }
    // Snowflake refuses ORDER BY ALL beside an aggregate, and CREATE TABLE AS an item with no name.
    if (outer.orders_by_all || ranked.has_unnamed_item) {
        return false;
    }
    const bool inner_sorts = !inner.order_by.empty() || inner.orders_by_all;
    const bool outer_sorts = !outer.order_by.empty() || outer.has_limit;
    // Brackets alone, as in `(SELECT ...) ORDER BY 1`, do not keep two WITH or ORDER BY clauses apart.
    const bool is_only_branch = outer.role == QueryRole::branch && outer.parent->branches.size() == 1;
    if ((inner_sorts && outer_sorts) || (!inner.ctes.empty() && !outer.ctes.empty()) ||
        (is_only_branch && inner.tokens != ranked.tokens)) {
        return false;
    }
    return repeats_columns(reader, ranked, usage) && order_carries_over(reader, ranked, columns);
}

void merge(Pass& pass, const Move& move) {
    const Block& reader = *move.reader;
    const Query& inner = *move.rank->block->query;
    // A branch of a set operation needs brackets around its own WITH or ORDER BY.
    const bool has_own_clauses = inner.tokens != inner.block->tokens;
    const bool is_bracketed = pass.tokens.is_bracketed(reader.query->tokens);
    const TokenIndex brackets =
        has_own_clauses && reader.query->role == QueryRole::branch && !is_bracketed ? 1 : 0;
    pass.edits.erase_with_space_after({reader.tokens.first, inner.tokens.first - brackets});
    pass.edits.erase_with_space_before({inner.tokens.end + brackets, reader.tokens.end});
    pass.applied(reader.tokens.first, merged_blocks);
}

/// What is needed once the tests have moved, if nothing but their ranks may go.
Usage usage_after(const std::vector<Move>& moves, const Pass& pass) {
    std::unordered_set<const Item*> droppable;
    std::unordered_set<const Reference*> tests;
    Usage::Assumptions assumptions;
    for (const Move& move : moves) {
        tests.insert(move.reference);
        std::ranges::copy(move.rank->references, std::back_inserter(assumptions.moved_references));
        // Where only its alias can stand in QUALIFY, the item stays.
        if (why_not_repeat(*move.rank, pass.tokens) == nullptr) {
            droppable.insert(move.rank);
        }
    }
    assumptions.must_stay = [droppable](const Item& item) {
        static constexpr Reason not_a_tested_rank;
        return droppable.contains(&item) ? nullptr : &not_a_tested_rank;
    };
    assumptions.is_ignored = [tests](const Reference& reference) { return tests.contains(&reference); };
    return {pass.statement, std::move(assumptions)};
}

void run(Pass& pass) {
    const std::vector<Move> moves = find_moves(pass);
    if (moves.empty()) {
        return;
    }
    const Usage usage = usage_after(moves, pass);
    for (const Move& move : moves) {
        pass.applied(move.reference->expr->tokens.first, moved_test);
        erase_unneeded_items(pass, *move.rank->block, usage);
        add_to_qualify(pass, move, usage.is_needed(*move.rank));
        if (can_merge(move, usage, pass.statement.columns)) {
            merge(pass, move);
        } else {
            erase_term(pass, move);
        }
    }
}

}  // namespace

const Rule qualify_dedup{
    .name = "qualify_dedup",
    .summary = "Moves a reader's test on ROW_NUMBER, RANK or DENSE_RANK into QUALIFY",
    .run = run,
};

}  // namespace firn::rewriting
