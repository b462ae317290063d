#include "rewriter/binder/resolver.hpp"

#include "rewriter/binder/name_index.hpp"

namespace firn::sql {
namespace {

class Resolver {
public:
    Resolver(const Reference& reference, const Tokens& tokens, const Columns& columns, Resolution& found)
        : reference_(reference),
          tokens_(tokens),
          columns_(columns),
          found_(found.candidates),
          rivals_(found.rivals) {}

    void run(const Scope& innermost) {
        // USING may or may not see what stands before a comma or a bracket, so no owner there rules out
        // another.
        const Join* join = innermost.join;
        keeps_rivals_ = join != nullptr && join->is_using && innermost.sources.first < join->left.first;
        std::uint16_t distance = 0;
        for (const Scope* scope = &innermost; scope != nullptr; scope = scope->outer, distance += 2) {
            if (search(*scope, distance)) {
                return;
            }
        }
        // The catalog may settle ownership only where a wrong guess has nothing else to fall to.
        const auto is_alongside = [&](const Candidate& other) {
            return other.source != nullptr && other.distance == found_.front().distance;
        };
        if (!keeps_rivals_ && found_.size() > 1 && std::ranges::all_of(found_, is_alongside) &&
            !a_neighbour_may_own(innermost)) {
            rivals_ = drop_rivals(found_, 0, Presence::listed);
        }
    }

private:
    bool a_neighbour_may_own(const Scope& innermost) const {
        for (const Scope* scope = innermost.neighbours; scope != nullptr; scope = scope->neighbours) {
            for (std::uint32_t i = scope->sources.first; i < scope->sources.end; ++i) {
                if (columns_.presence(*scope->block->sources[i], reference_.name) != Presence::absent) {
                    return true;
                }
            }
        }
        return false;
    }

    /// Returns whether the name is sure to fall no further.
    bool search(const Scope& scope, std::uint16_t distance) {
        const std::size_t first = found_.size();
        bool is_owned = false;
        columns_.spend(scope.block->sources.size() / 8);
        for (std::uint32_t i = scope.sources.first; i < scope.sources.end; ++i) {
            is_owned |= add_source(scope, i, distance) == Presence::certain;
        }
        for (std::uint32_t i = 0; scope.may_see_other_sources && !is_owned && i < scope.block->sources.size();
             ++i) {
            if (!scope.sources.contains(i)) {
                add_source(scope, i, distance + 1);
            }
        }
        const std::size_t after_sources = found_.size();
        if (reference_.qualifier == nullptr && scope.sees_aliases) {
            add_aliases(scope, distance, first);
        }
        // With an alias to fall to, a name that two sources own may be no error.
        if (is_owned && !keeps_rivals_ && found_.size() == after_sources) {
            rivals_ = drop_rivals(found_, first, Presence::certain);
        }
        return is_owned;
    }

    Presence add_source(const Scope& scope, std::uint32_t position, std::uint16_t distance) {
        const Source& source = *scope.block->sources[position];
        const Name qualifier = reference_.qualifier;
        if (qualifier != nullptr ? !may_match(qualifier, source.name) : is_merged_away(scope, position)) {
            return Presence::absent;
        }
        Presence presence = columns_.presence(source, reference_.name);
        const bool names_schema = reference_.expr->tokens.size() > 3;
        if (qualifier != nullptr && (qualifier != source.name || names_schema)) {
            presence = std::min(presence, Presence::possible);
        }
        if (presence != Presence::absent) {
            found_.push_back({.source = &source, .presence = presence, .distance = distance});
        }
        return presence;
    }

    /// After `a LEFT JOIN b USING (k)`, a bare `k` is `a.k`.
    bool is_merged_away(const Scope& scope, std::uint32_t position) const {
        if (!scope.block->has_using || !scope.block->sources[position]->is_optional) {
            return false;
        }
        columns_.spend(scope.block->joins.size() / 4);
        return std::ranges::any_of(scope.block->joins, [&](const Join& join) {
            const bool is_complete = join.tokens.end <= reference_.expr->token || scope.join == nullptr;
            return join.kind == JoinKind::left && join.right.contains(position) && is_complete &&
                   scope.sources.contains(join.left.first) && is_using(join, reference_.name, tokens_);
        });
    }

    /// The candidates from `first` on are the scope's own sources.
    void add_aliases(const Scope& scope, std::uint16_t distance, std::size_t first) {
        const Block& block = *scope.block;
        const bool sources_compete = found_.size() - first > 1;
        const Name sole_source = found_.size() - first == 1 ? found_[first].source->name : nullptr;
        const auto matches = entries_named(block.items_by_name, reference_.name);
        columns_.spend(matches.size());
        for (const auto& [folded, position] : matches) {
            const Item& item = block.items[position];
            // A plain `t.a` adds nothing if a bare `a` could only mean that anyway.
            const bool disambiguates = !item.defines_alias && item.expr->tokens.size() > 1 &&
                                       (sources_compete || qualifier_of(*item.expr, tokens_) != sole_source);
            if (&item != scope.item && (item.defines_alias || disambiguates)) {
                found_.push_back({.item = &item, .distance = distance});
            }
        }
        if (!block.has_unnamed_item || is_plain_word(reference_.name->text)) {
            return;
        }
        columns_.spend(block.items.size());
        for (const Item& item : block.items) {
            if (&item != scope.item && item.name == nullptr && !item.is_star && may_spell(item)) {
                found_.push_back({.item = &item, .distance = distance});
            }
        }
    }

    /// An item with no alias is named after its text, as in `ORDER BY "COUNT(*)"`.
    bool may_spell(const Item& item) const {
        const Token& first = tokens_[item.tokens.first];
        return first.kind != TokenKind::word ||
               reference_.name->folded->text.starts_with(first.name->folded->text);
    }

    const Reference& reference_;
    const Tokens& tokens_;
    const Columns& columns_;
    std::vector<Candidate>& found_;
    std::vector<Candidate>& rivals_;
    bool keeps_rivals_ = false;
};

}  // namespace

Name qualifier_of(const Expr& column, const Tokens& tokens) {
    if (column.tokens.size() == 1) {
        return nullptr;
    }
    TokenIndex token = column.token - 1;
    while (tokens[token].name == nullptr) {
        --token;
    }
    return tokens[token].name;
}

void resolve(const Reference& reference, const Scope& scope, const Tokens& tokens, const Columns& columns,
             Resolution& found) {
    found.candidates.clear();
    found.rivals.clear();
    Resolver(reference, tokens, columns, found).run(scope);
}

}  // namespace firn::sql
