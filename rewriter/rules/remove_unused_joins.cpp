// remove_unused_joins drops a LEFT JOIN that nothing reads and that cannot repeat a row.
//
//     SELECT c.name FROM customers c LEFT JOIN (SELECT buyer, SUM(amount) AS total FROM orders GROUP BY
//     buyer) t
//         ON t.buyer = c.id
//     SELECT c.name FROM customers c
//
// The right side must be unique on columns that ON equates, without any conversion, to the left side.
// That takes column types, so this rule nearly always needs a catalog, and trusts it.
#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "rewriter/analysis/keys.hpp"
#include "rewriter/analysis/shared_names.hpp"
#include "rewriter/analysis/types.hpp"
#include "rewriter/rules/rule.hpp"

namespace firn::rewriting {
namespace {

using namespace sql;

constexpr Reason removed_join{"removed_join",
                              "dropped the LEFT JOIN: nothing reads it, and it matches at most one row"};
constexpr Reason not_plain{
    "not_plain", "the join is LATERAL or has no condition, or a NATURAL join shares the FROM clause"};
constexpr Reason ends_values{"ends_values", "without the join, a next source could pass for a row of VALUES"};
constexpr Reason no_key{
    "no_key",
    "nothing reads the join, but firn cannot prove from GROUP BY, DISTINCT or ROW_NUMBER() = 1 that it "
    "matches at most one row; a key named by an alias proves nothing"};
constexpr Reason inexact_key{"inexact_key",
                             "nothing reads the join, but firn cannot tell, from casts or a catalog, that "
                             "its key has one type and collation on both sides"};
constexpr Reason settles_a_name{
    "settles_a_name", "nothing reads the join, but without its USING a bare name could be ambiguous"};

/// The columns of the right side that the join equates to the left side.
struct Equated {
    std::vector<Name> all;
    std::vector<Name> exactly;
};

/// Whether `value` is fixed for a row of the left side.
bool is_independent(const Expr& value, const Source& right) {
    bool independent = value.traits.is_stable();
    for_each_reference(value, [&](const Reference& reference) {
        independent &= !reference.may_read(right) && !reference.may_be_alias();
    });
    return independent;
}

bool is_equality(const Expr& term) {
    if (term.kind == ExprKind::comparison) {
        return term.comparison == Comparison::equal || term.comparison == Comparison::null_safe_equal;
    }
    return term.calls("EQUAL_NULL") && term.args.size() == 2;
}

Equated equated_columns(const Statement& statement, const Join& join, const Source& right) {
    Equated equated;
    const auto add = [&](Name key, const Expr& other) {
        equated.all.push_back(key);
        if (compares_exactly(statement, type_of(statement, right, key), other)) {
            equated.exactly.push_back(key);
        }
    };
    if (join.is_using) {
        for (const Expr* shared : join.condition->args) {
            add(shared->reference->name, *shared);
        }
        return equated;
    }
    for_each_term(join.condition, [&](const Expr& term) {
        if (!is_equality(term)) {
            return;
        }
        for (const int side : {0, 1}) {
            const Reference* key = term.args[side]->reference;
            if (key != nullptr && key->only_source() == &right &&
                is_independent(*term.args[1 - side], right)) {
                add(key->name, *term.args[1 - side]);
            }
        }
    });
    return equated;
}

/// Finds the blocks in which two sources own a name that is used bare, and no USING makes the two columns
/// one.
class ContestedNames {
public:
    explicit ContestedNames(const Statement& statement) {
        for (const Reference* reference : statement.references) {
            if (!reference->is_right_of_using) {
                continue;
            }
            for (const Candidate& candidate : reference->candidates) {
                merged_.emplace(candidate.source, reference->name);
            }
        }
        for (const Reference* reference : statement.references) {
            count_owners(*reference);
        }
    }

    bool are_in(const Block& block) const { return contested_.contains(&block); }

private:
    void count_owners(const Reference& reference) {
        std::unordered_set<const Block*> with_an_owner;
        for (const std::span<const Candidate> candidates : {reference.candidates, reference.rivals}) {
            for (const Candidate& candidate : candidates) {
                if (owns(candidate, reference.name) &&
                    !with_an_owner.insert(candidate.source->block).second) {
                    contested_.insert(candidate.source->block);
                }
            }
        }
    }

    bool owns(const Candidate& candidate, Name name) const {
        if (candidate.source == nullptr || merged_.contains({candidate.source, name})) {
            return false;
        }
        return may_own(*candidate.source, candidate.presence);
    }

    std::set<std::pair<const Source*, Name>> merged_;
    std::unordered_set<const Block*> contested_;
};

class JoinRemover {
public:
    explicit JoinRemover(Pass& pass) : pass_(pass) {}

    void run() {
        for (const Block& block : pass_.statement.tree.blocks) {
            // Last first, since removing one join can free the one before it.
            std::for_each(block.joins.rbegin(), block.joins.rend(),
                          [&](const Join& join) { consider(block, join); });
        }
    }

private:
    void consider(const Block& block, const Join& join) {
        if (join.kind != JoinKind::left || join.right.end - join.right.first != 1) {
            return;
        }
        const Source& right = *block.sources[join.right.first];
        if (is_read(right, join)) {
            return;
        }
        if (const Reason* reason = why_not_remove(join, right)) {
            pass_.declined(join.tokens.first, *reason);
            return;
        }
        removed_.insert(&join);
        pass_.edits.erase_with_space_before(join.tokens);
        erase_emptied_brackets(block, join);
        pass_.applied(join.tokens.first, removed_join);
    }

    bool is_read(const Source& source, const Join& own) {
        const auto covers_source = [&](const Item* star) { return covers(*star, source); };
        if (std::ranges::any_of(source.block->stars, covers_source)) {
            return true;
        }
        if (readers_.empty()) {
            index_readers();
        }
        return std::ranges::any_of(readers_[&source], [&](const Reference* reference) {
            return !own.tokens.contains(reference->expr->token) && !removed_.contains(reference->join);
        });
    }

    void index_readers() {
        for (const Reference* reference : pass_.statement.references) {
            for (const Candidate& candidate : reference->candidates) {
                if (candidate.source != nullptr && candidate.source->is_optional) {
                    readers_[candidate.source].push_back(reference);
                }
            }
        }
    }

    const Reason* why_not_remove(const Join& join, const Source& right) {
        const Block& block = *right.block;
        if (block.is_opaque) {
            return &opaque_block;
        }
        if (block.query->is_frozen) {
            return &text_is_a_name;
        }
        if (block.has_natural_join || right.is_lateral || join.condition == nullptr) {
            return &not_plain;
        }
        const Source& before = *block.sources[join.left.end - 1];
        if (pass_.tokens[before.tokens.first].is("VALUES") && !before.has_alias) {
            return &ends_values;
        }
        const Equated equated = equated_columns(pass_.statement, join, right);
        if (!is_unique_on(pass_.statement, right, equated.all)) {
            return &no_key;
        }
        if (!is_unique_on(pass_.statement, right, equated.exactly)) {
            return &inexact_key;
        }
        if (join.is_using && has_contested_name(block)) {
            return &settles_a_name;
        }
        return pass_.why_must_stay(join.tokens);
    }

    bool has_contested_name(const Block& block) {
        if (!contested_) {
            contested_.emplace(pass_.statement);
        }
        return contested_->are_in(block);
    }

    /// `(a LEFT JOIN b ON ...)` must not leave `(a)`.
    void erase_emptied_brackets(const Block& block, const Join& join) {
        const Tokens& tokens = pass_.tokens;
        if (join.left.end - join.left.first != 1) {
            return;
        }
        TokenIndex open = block.sources[join.left.first]->tokens.first - 1;
        TokenIndex end = join.tokens.end;
        for (const Join* next = &join + 1; tokens[open].is("(");) {
            if (tokens[open].partner == end) {
                pass_.edits.replace(Range::of(open--), {});
                pass_.edits.replace(Range::of(end++), {});
            } else if (removed_.contains(next) && next->tokens.first == end) {
                end = next++->tokens.end;
            } else {
                return;
            }
        }
    }

    Pass& pass_;
    std::unordered_map<const Source*, std::vector<const Reference*>> readers_;
    std::unordered_set<const Join*> removed_;
    std::optional<ContestedNames> contested_;
};

}  // namespace

const Rule remove_unused_joins{
    .name = "remove_unused_joins",
    .summary = "Drops an unread LEFT JOIN whose right side is provably unique on the key",
    .run = [](Pass& pass) { JoinRemover(pass).run(); },
    .trusts_catalog_types = true,
};

}  // namespace firn::rewriting
