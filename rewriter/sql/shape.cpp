#include "rewriter/sql/shape.hpp"

#include <vector>

#include "rewriter/sql/hash.hpp"

namespace firn::sql {
namespace {

/// Follows GROUP BY and ORDER BY lists through a run of tokens, to tell ordinals from values.
class OrdinalFinder {
public:
    explicit OrdinalFinder(const Tokens& tokens) : tokens_(tokens) {}

    /// Call for each token in turn.
    bool is_ordinal(TokenIndex i) {
        constexpr int widest_select_list = 9999;
        const Token& token = tokens_[i];
        const Token& previous = tokens_[i - 1];
        if (token.kind == TokenKind::number) {
            const bool stands_alone = previous.is_any({"BY", ",", "("}) && ends_key(tokens_[i + 1]);
            return in_key_list_.back() && stands_alone &&
                   tokens_.integer(i).value_or(widest_select_list + 1) <= widest_select_list;
        }
        if (token.opens()) {
            const bool groups_keys = previous.is_any({"BY", ",", "(", "ROLLUP", "CUBE", "SETS"});
            in_key_list_.push_back(in_key_list_.back() && token.is("(") && groups_keys);
        } else if (token.closes() && in_key_list_.size() > 1) {
            in_key_list_.pop_back();
        } else if (token.is("BY")) {
            in_key_list_.back() = previous.is_any({"GROUP", "ORDER"});
        } else if (token.is_any({"SELECT", "VALUES", "HAVING", "QUALIFY", "LIMIT", ";"})) {
            in_key_list_.back() = false;
        }
        return false;
    }

private:
    static bool ends_key(const Token& next) {
        return next.kind != TokenKind::punctuation || next.is_any({",", ")", ";"});
    }

    const Tokens& tokens_;
    std::vector<bool> in_key_list_{false};  ///< One entry for each open bracket.
};

bool names_object(const Tokens& tokens, TokenIndex literal) {
    return tokens[literal - 1].is("(") && tokens[literal - 2].is_any({"IDENTIFIER", "TABLE"});
}

bool opens_a_definition(const Token& first) {
    const std::string_view verb = first.kind == TokenKind::word ? first.name->text : "";
    return verb == "CREATE" || verb == "ALTER" || verb == "COPY";
}

/// Whether it follows `PASSWORD =` or the like, where Snowflake also takes a value that looks like a name.
bool is_secret_setting(const Tokens& tokens, TokenIndex value) {
    const Name property = tokens[value - 1].is("=") ? tokens[value - 2].name : nullptr;
    if (property == nullptr) {
        return false;
    }
    const std::string_view name = property->folded->text;
    return name.ends_with("PASSWORD") || name.ends_with("TOKEN") ||
           name.find("SECRET") != std::string_view::npos || name == "MASTER_KEY" || name == "API_KEY";
}

/// What stood between two tokens, reduced to a space, or to a line break and the indent after it.
void append_gap(std::string_view gap, std::string& out) {
    if (gap.empty() || out.empty()) {
        return;
    }
    const std::size_t line_break = gap.rfind('\n');
    if (line_break == std::string_view::npos) {
        out += ' ';
        return;
    }
    out += gap.substr(line_break, gap.find_first_not_of(" \t", line_break + 1) - line_break);
}

}  // namespace

bool is_literal_list(const Tokens& tokens, TokenIndex open) {
    TokenIndex i = open;
    do {
        i += tokens[i + 1].is_any({"-", "+"}) ? 2 : 1;
        if (!tokens[i].is_literal() && tokens[i].kind != TokenKind::bind) {
            return false;
        }
    } while (tokens[++i].is(","));
    return i == tokens[open].partner;
}

std::uint64_t shape_of(const Tokens& tokens, Range range) {
    while (!range.empty() && tokens[range.end - 1].is(";")) {
        --range.end;
    }
    std::string shape;
    shape.reserve(tokens.text_of(range).size());
    OrdinalFinder ordinals(tokens);
    for (TokenIndex i = range.first; i < range.end; ++i) {
        const Token& token = tokens[i];
        if (token.is("(") && tokens[i - 1].is("IN") && is_literal_list(tokens, i)) {
            shape += "(...)";
            i = token.partner;
        } else if (!ordinals.is_ordinal(i) && token.is_literal() && !names_object(tokens, i)) {
            shape += token.kind == TokenKind::string ? "''" : "0";
        } else if (token.kind == TokenKind::word) {
            shape += token.name->text;
        } else {
            shape += tokens.text_of(Range::of(i));
        }
        shape += '\0';
    }
    return hash(shape);
}

std::string masked_text(const Tokens& tokens) {
    std::string out;
    OrdinalFinder ordinals(tokens);
    std::uint32_t written_up_to = 0;
    bool sets_properties = false;  // Elsewhere, `token = x` compares or copies columns.
    for (TokenIndex i = 0; i < tokens.size(); ++i) {
        const Token& token = tokens[i];
        append_gap(tokens.text.substr(written_up_to, token.begin - written_up_to), out);
        // From a lexical fault on, what looks like a name may be the inside of a string.
        if (tokens.error && token.end > tokens.error->offset()) {
            return out + "...";
        }
        if (i == 0 || tokens[i - 1].is(";") || token.is("SELECT")) {
            sets_properties = opens_a_definition(token);
        }
        const bool is_secret = sets_properties && is_secret_setting(tokens, i);
        if (is_secret && token.kind != TokenKind::string && token.kind != TokenKind::quoted_name) {
            return out + "...";  // Without quotes, nothing shows where it ends.
        }
        const bool is_value =
            !ordinals.is_ordinal(i) && (token.is_literal() || token.kind == TokenKind::location || is_secret);
        out += is_value ? "?" : tokens.text_of(Range::of(i));
        written_up_to = token.end;
    }
    return out;
}

}  // namespace firn::sql
