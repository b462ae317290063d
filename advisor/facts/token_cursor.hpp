// Steps through a statement's tokens by keywords and names, without a parse.
#pragma once

#include <list>

#include "rewriter/sql/tokens.hpp"

namespace firn::advisor {

class TokenCursor {
protected:
    using Words = std::initializer_list<std::string_view>;

    explicit TokenCursor(const sql::Tokens& tokens) : tokens_(tokens) {}

    const sql::Token& here() const { return tokens_[at_]; }
    bool accept(Words words);
    void skip(Words words);
    /// The next of these words outside brackets, or the end.
    sql::TokenIndex find(Words words) const;

    /// The parts of a dotted name, which may stand in IDENTIFIER('...'). Empty if there is none here.
    std::vector<sql::Name> read_path();
    /// As in IDENTIFIER($name) and TABLE(?).
    bool is_named_by_value() const;
    sql::Tokens lex_string(sql::TokenIndex at);

    const sql::Tokens& tokens_;
    sql::TokenIndex at_ = 0;
    sql::NameTable names_;  ///< Of those inside strings.

private:
    bool wraps_a_name() const;

    std::list<std::string> strings_;  ///< What `lex_string` has lexed, which its tokens point into.
};

}  // namespace firn::advisor
