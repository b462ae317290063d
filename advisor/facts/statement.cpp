#include "advisor/facts/statement.hpp"

#include <algorithm>

#include "advisor/facts/internal.hpp"
#include "advisor/text/format.hpp"
#include "rewriter/binder/statement.hpp"
#include "rewriter/sql/hash.hpp"
#include "rewriter/sql/shape.hpp"

namespace firn::advisor {
namespace {

using namespace sql;

constexpr std::size_t longest_text = 3000;

void notice_idioms(const Tokens& tokens, Facts& facts) {
    bool defines_a_warning = false;
    int sines = 0;
    int cosines = 0;
    int roots = 0;
    int inverses = 0;
    int arc_tangents = 0;
    for (TokenIndex i = 0; i < tokens.size(); ++i) {
        const Token& token = tokens[i];
        defines_a_warning |= token.is("AS") && tokens[i + 1].is_word({"SHOULD_WARN"});
        facts.is_dbt_test |=
            token.is_word({"DBT_INTERNAL_TEST"}) || (defines_a_warning && token.is_word({"SHOULD_ERROR"}));
        facts.reads_stream_metadata |= token.is_word({"METADATA$ACTION", "METADATA$ISUPDATE"});
        if (tokens[i + 1].is("(")) {
            sines += token.is_word({"SIN"}) ? 1 : 0;
            cosines += token.is_word({"COS"}) ? 1 : 0;
            inverses += token.is_word({"ASIN", "ACOS"}) ? 1 : 0;
            arc_tangents += token.is_word({"ATAN2", "ATAN"}) ? 1 : 0;
            roots += token.is_word({"SQRT"}) ? 1 : 0;
            facts.counts_distinct |= token.is_word({"COUNT"}) && tokens[i + 2].is("DISTINCT");
        }
    }
    // Every form of the distance has at least these. An arc tangent with no root is a bearing.
    facts.has_great_circle_formula =
        (inverses >= 1 || (arc_tangents >= 1 && roots >= 1)) && cosines >= 2 && sines + cosines >= 4;
}

bool is_date(std::string_view literal) {
    return literal.size() == std::string_view("'2026-03-01'").size() && literal[5] == '-' &&
           literal[8] == '-';
}

/// A personal database is called USER$ and its user's name.
void hide_personal_names(std::string& text) {
    constexpr std::string_view prefix = "USER$";
    const std::string folded = to_upper(text);
    std::string kept;
    std::size_t copied = 0;
    for (std::size_t at = folded.find(prefix); at != std::string::npos; at = folded.find(prefix, copied)) {
        kept.append(text, copied, at + prefix.size() - copied);
        const bool is_quoted = at > 0 && text[at - 1] == '"';
        copied = std::min(text.find_first_of(is_quoted ? "\"" : ".,;) \n", at), text.size());
    }
    text = kept.append(text, copied);
}

std::string masked(const Tokens& tokens, Range range) {
    std::string text = mask_literals(tokens.text_of(range));
    hide_personal_names(text);
    return text;
}

std::string shortened(const std::string& text) {
    if (text.size() <= longest_text) {
        return text;
    }
    const std::size_t gap = text.find_last_of(" \n,", longest_text);
    return text.substr(0, gap == std::string::npos ? 0 : gap) + " ...";
}

/// Where the parse succeeds, it replaces what the tokens suggested.
void add_parsed_facts(const Tokens& tokens, const Options& session, Facts& facts) {
    const std::vector<Wrapper> statements = split_statements(tokens);
    if (statements.size() != 1 || statements.front().query.empty()) {
        return;
    }
    try {
        const sql::Statement statement(tokens, statements.front(), session);
        std::vector<Read> reads = find_reads(statement, session);
        // Text that the parser could not see into may name more tables.
        const bool has_hidden_text =
            !statement.tree.unrecognised.empty() ||
            std::ranges::count(statement.tree.sources, SourceKind::dynamic, &Source::kind) > 0;
        for (Read& seen : facts.reads) {
            if (has_hidden_text && std::ranges::count(reads, seen.table, &Read::table) == 0) {
                reads.push_back(seen);
            }
        }
        facts.query = describe_query(statement, session);
        facts.reads = std::move(reads);
        facts.masked_query = facts.verb == Verb::query ? "" : masked_query(tokens, statements.front().query);
    } catch (const Error&) {
        facts.is_unparsed = true;
        return;
    }
    if (statements.front().kind != StatementKind::stored_query) {
        facts.rules = rewrite(tokens.text, session).rules;
    }
}

}  // namespace

struct Statement::Lexed {
    NameTable names;
    Tokens tokens;
};

Statement::Statement(std::string_view text) : lexed_(std::make_unique<Lexed>()) {
    lexed_->tokens = lex(text, lexed_->names);
}

Statement::~Statement() = default;

std::string Statement::shape() const {
    return to_hex(shape_of(lexed_->tokens, {0, lexed_->tokens.size()}));
}

std::span<const std::string_view> Statement::comments() const {
    return lexed_->tokens.comments;
}

bool Statement::asks_for_no_rows() const {
    const Tokens& tokens = lexed_->tokens;
    if (tokens.error || !tokens[0].is_any({"SELECT", "WITH"})) {
        return false;
    }
    const TokenIndex last = tokens.size() - (tokens[tokens.size() - 1].is(";") ? 2 : 1);
    if (tokens[last - 1].is("LIMIT")) {
        return tokens.integer(last) == 0;
    }
    const bool is_false = tokens[last - 1].is("WHERE") && tokens[last].is("FALSE");
    const bool is_unequal = tokens[last - 3].is("WHERE") && tokens[last - 1].is("=") &&
                            tokens.integer(last - 2) && tokens.integer(last) &&
                            tokens.integer(last - 2) != tokens.integer(last);
    // The other branches of a set operation do not depend on this WHERE.
    const auto joins_branches = [](const Token& token) { return token.is_any({"UNION", "EXCEPT", "MINUS"}); };
    return (is_false || is_unequal) && std::ranges::none_of(tokens.list, joins_branches);
}

std::uint64_t Statement::filter_values() const {
    const Tokens& tokens = lexed_->tokens;
    std::uint64_t values = 0;
    std::vector<bool> is_filtering{false};  // One entry for each open bracket.
    for (TokenIndex i = 0; i < tokens.size(); ++i) {
        if (tokens[i].opens()) {
            is_filtering.push_back(is_filtering.back());
        } else if (tokens[i].closes() && is_filtering.size() > 1) {
            is_filtering.pop_back();
        } else if (tokens[i].is_any({"SELECT", "WHERE", "ON", "HAVING", "QUALIFY"})) {
            is_filtering.back() = !tokens[i].is("SELECT");
        }
        if (tokens[i].is_literal() && (is_filtering.back() || is_date(tokens.text_of(Range::of(i))))) {
            values = hash(tokens.text_of(Range::of(i)), values);
        }
    }
    return values;
}

Facts Statement::facts(std::string_view database, std::string_view schema) const {
    const Tokens& tokens = lexed_->tokens;
    Options session{.database = std::string(database), .schema = std::string(schema)};
    Facts facts;
    read_command(tokens, session, facts);
    notice_idioms(tokens, facts);
    facts.is_unparsed = tokens.error.has_value();
    facts.has_unknown_reads |= tokens.text.empty() || tokens.text == "<redacted>";
    if (!tokens.error) {
        add_parsed_facts(tokens, session, facts);
    }
    if (asks_for_no_rows()) {
        facts.reads.clear();
    }
    // Other commands may name users, or hold secrets as bare words.
    const bool is_about_data = facts.verb != Verb::other && facts.verb != Verb::load;
    const bool is_call = tokens[0].is_word({"CALL"});
    if (is_about_data || is_call) {
        facts.masked_sql = shortened(masked(tokens, {0, tokens.size()}));
    } else if (facts.verb == Verb::load) {
        facts.masked_sql = "COPY INTO " + facts.target + " ...";
    } else if (tokens[0].kind == TokenKind::word) {
        facts.masked_sql = std::string(tokens[0].name->text) + " ...";
    }
    return facts;
}

std::string sql_name(std::string_view name) {
    return is_plain_word(name) && !is_reserved(Symbol::find(name)) ? std::string(name) : quote(name);
}

std::string table_name(const std::vector<Name>& path, const Options& session) {
    const TableName name = full_name(Source{.path = path}, session);
    // A personal database is named after its user.
    const std::string_view database = name.database.starts_with("USER$") ? "USER$" : name.database;
    std::string text = is_plain_word(name.table) ? std::string(name.table) : quote(name.table);
    for (const std::string_view part : {name.schema, database}) {
        if (part.empty()) {
            break;
        }
        text.insert(0, sql_name(part) + ".");
    }
    return text;
}

std::string masked_query(const Tokens& tokens, Range range) {
    const std::string text = masked(tokens, range);
    return text.size() > longest_text ? "<the present query>" : text;
}

}  // namespace firn::advisor
