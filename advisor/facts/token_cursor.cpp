#include "advisor/facts/token_cursor.hpp"

namespace firn::advisor {

using namespace sql;

namespace {

std::vector<Name> path_at(const Tokens& tokens, TokenIndex& at) {
    std::vector<Name> path;
    if (tokens[at].name == nullptr || is_reserved(tokens[at].symbol)) {
        return path;
    }
    path.push_back(tokens[at++].name);
    while (path.size() < 3 && tokens[at].is(".")) {
        path.push_back(tokens[++at].name);
        at += path.back() != nullptr ? 1 : 0;
    }
    return path.back() != nullptr ? path : std::vector<Name>();
}

}  // namespace

bool TokenCursor::accept(Words words) {
    const bool found = here().is_word(words);
    at_ += found ? 1 : 0;
    return found;
}

void TokenCursor::skip(Words words) {
    while (accept(words)) {
    }
}

TokenIndex TokenCursor::find(Words words) const {
    TokenIndex i = at_;
    while (i < tokens_.size() && !tokens_[i].is_word(words)) {
        // A bracket that was never closed has no partner.
        i = tokens_[i].opens() && tokens_[i].partner > i ? tokens_[i].partner : i + 1;
    }
    return i;
}

bool TokenCursor::wraps_a_name() const {
    return here().is_any({"IDENTIFIER", "TABLE"}) && tokens_[at_ + 1].is("(");
}

bool TokenCursor::is_named_by_value() const {
    const Token& value = tokens_[at_ + 2];
    return wraps_a_name() &&
           (value.kind == TokenKind::variable || value.kind == TokenKind::bind || value.is(":"));
}

Tokens TokenCursor::lex_string(TokenIndex at) {
    const std::string_view literal = tokens_.text_of(Range::of(at));
    const std::size_t quote = literal.starts_with("$$") ? 2 : 1;
    std::string& text = strings_.emplace_back();
    for (std::size_t i = quote; i + quote < literal.size(); ++i) {
        const std::string_view two = literal.substr(i, 2);
        const bool is_escape = quote == 1 && (two == "''" || two == R"(\')" || two == R"(\\)");
        text += literal[is_escape ? ++i : i];
    }
    return lex(text, names_);
}

std::vector<Name> TokenCursor::read_path() {
    if (!wraps_a_name()) {
        return path_at(tokens_, at_);
    }
    if (tokens_[at_ + 2].kind != TokenKind::string) {
        return {};
    }
    const Tokens name = lex_string(at_ + 2);
    at_ += 4;
    TokenIndex first = 0;
    return path_at(name, first);
}

}  // namespace firn::advisor
