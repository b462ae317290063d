// Which columns a relation has, and where each comes from.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "rewriter/binder/reference.hpp"

namespace firn::sql {

class Columns {
public:
    explicit Columns(const Tokens& tokens) : tokens_(tokens) {}

    Presence presence(const Source& source, Name name) const;

    /// The items of `block` that may yield the output column `name`; for a star, one entry per source.
    /// `must_exist` says that the statement fails to compile if there is no such column.
    std::vector<Candidate> providers(const Block& block, Name name, bool must_exist) const;

    /// The one item from which a column that `source` is known to have comes, if its query is one SELECT.
    std::optional<Candidate> origin(const Source& source, Name name) const;

    /// How many columns it has, if the text shows that.
    std::optional<std::size_t> width_of(const Source& source) const;

    /// Counts work, and throws Error past limits::binding_steps.
    void spend(std::size_t steps) const;
    void reset_steps() const { steps_ = 0; }

private:
    Presence presence_as_written(const Source& source, Name name) const;
    Presence presence(const Query& query, Name name) const;
    void add_star_providers(const Item& star, Name name, std::vector<Candidate>& found) const;

    const Tokens& tokens_;
    mutable std::map<std::pair<const Query*, Name>, Presence> through_stars_;
    mutable std::size_t steps_ = 0;
};

/// Whether `star` yields the columns of `source`, which is of the same block.
inline bool covers(const Item& star, const Source& source) {
    return star.qualifier == nullptr || may_match(star.qualifier, source.name);
}

/// Whether `join` has a USING that lists `name`.
bool is_using(const Join& join, Name name, const Tokens& tokens);

/// The names by which `source` renames its columns, in brackets. Empty if it does not.
Range column_list_of(const Source& source);

/// The column list of the CTE whose body is `block`, or has it as a branch. Snowflake shows its names to the
/// block like aliases, and perhaps in their place.
Range column_list_over(const Block& block);

inline std::size_t length_of(Range column_list) {
    return column_list.size() / 2;
}

inline Name name_at(Range column_list, std::size_t position, const Tokens& tokens) {
    return tokens[column_list.first + 1 + 2 * static_cast<TokenIndex>(position)].name;
}

/// The first SELECT of a query, which names its columns. Null if that is opaque.
const Block* naming_block(const Query& query);

/// Drops, from `first` on, the `possible` candidates that cannot own the name if the statement compiles:
/// a name that two sources own is an error. `proof` is the least presence that shows another to own it.
/// Returns those that it dropped.
std::vector<Candidate> drop_rivals(std::vector<Candidate>& candidates, std::size_t first, Presence proof);

}  // namespace firn::sql
