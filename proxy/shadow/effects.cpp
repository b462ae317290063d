#include "proxy/shadow/effects.hpp"

#include <array>

#include "proxy/snowflake/result_parameters.hpp"
#include "proxy/snowflake/statement_words.hpp"
#include "proxy/snowflake/string_literal.hpp"
#include "rewriter/sql/wrapper.hpp"

namespace firn::proxy::shadow {
namespace {

using sql::Range;
using sql::TokenIndex;
using sql::TokenKind;
using sql::Tokens;

std::string_view without_quotes(const Tokens& tokens, TokenIndex at) {
    const std::string_view text = tokens.text_of(Range::of(at));
    const std::size_t quote = text.starts_with("$$") ? 2 : text.starts_with('\'') ? 1 : 0;
    return text.size() < 2 * quote ? std::string_view() : text.substr(quote, text.size() - 2 * quote);
}

/// For a string whose escapes firn cannot read. They may touch the verb, so it need not stand as a word.
bool is_string_with_a_ddl_verb(const Tokens& tokens, TokenIndex at) {
    constexpr std::array<std::string_view, 3> verbs = {"CREATE", "ALTER", "DROP"};
    const auto is_in_it = [&](std::string_view verb) {
        return snowflake::mentions(tokens.text_of(Range::of(at)), verb);
    };
    return tokens[at].kind == TokenKind::string && std::ranges::any_of(verbs, is_in_it);
}

/// The parts of the dotted name at `at`. `db..t` has the schema PUBLIC.
std::vector<std::string> dotted_name(const Tokens& tokens, TokenIndex at) {
    std::vector<std::string> parts;
    for (; tokens[at].name != nullptr; at += 2) {
        parts.emplace_back(tokens[at].name->text);
        if (!tokens[at + 1].is(".")) {
            break;
        }
        if (tokens[at + 2].is(".")) {
            parts.emplace_back("PUBLIC");
            ++at;
        }
    }
    return parts;
}

std::vector<std::string> name_in(std::string_view text) {
    sql::NameTable names;
    const Tokens tokens = sql::lex(text, names);
    return tokens.error ? std::vector<std::string>() : dotted_name(tokens, 0);
}

std::string last_part_of(const std::vector<std::string>& name) {
    return name.empty() ? "" : name.back();
}

/// Follows the transaction and the parameters, by each statement's first words.
class SessionReader {
public:
    SessionReader(const Tokens& tokens, Effects& effects) : tokens_(tokens), effects_(effects) {}

    void read(Range statement) {
        const sql::Token& verb = tokens_[statement.first];
        if (verb.word() == "ALTER" && tokens_[statement.first + 1].word() == "SESSION") {
            read_parameters({statement.first + 2, statement.end});
        } else if (verb.is_word({"CREATE", "ALTER", "DROP", "UNDROP"})) {
            set_transaction(false);  // DDL commits.
        } else if (verb.is_word({"BEGIN", "START"})) {
            const TokenIndex next = statement.first + 1;
            if (next == statement.end || tokens_[next].is_any({"TRANSACTION", "WORK", "NAME"})) {
                set_transaction(true);
            }
        } else if (verb.is_word({"COMMIT", "ROLLBACK"})) {
            set_transaction(false);
        } else if (verb.is_word({"INSERT", "UPDATE", "DELETE", "MERGE", "COPY", "TRUNCATE"})) {
            effects_.ends_with_dml = true;
        }
    }

private:
    void set_transaction(bool open) {
        effects_.in_transaction = open;
        effects_.ends_with_dml = false;
    }

    void read_parameters(Range list) {
        for (TokenIndex at = list.first; at < list.end; ++at) {
            if (const std::string_view name = tokens_[at].word(); snowflake::bears_on_results(name)) {
                const bool is_set = tokens_[at + 1].is("=") && at + 2 < list.end;
                const std::string_view value = is_set ? without_quotes(tokens_, at + 2) : "";
                effects_.parameters[std::string(name)] = value.substr(0, snowflake::longest_parameter);
            }
        }
    }

    const Tokens& tokens_;
    Effects& effects_;
};

/// Finds DDL wherever it stands: also in a scripting block, after a pipe, and in EXECUTE IMMEDIATE's string.
class DefinitionReader {
public:
    DefinitionReader(const Tokens& tokens, ObjectName current, const BindValues& binds, Effects& effects)
        : tokens_(tokens), current_(std::move(current)), binds_(binds), effects_(effects) {}

    void read(int depth = 0) {
        std::string_view altered;  // The kind of object that RENAME TO and SWAP WITH are about.
        for (TokenIndex at = 0; at < tokens_.size(); ++at) {
            const std::string_view word = tokens_[at].word();
            const std::string_view next = tokens_[at + 1].word();
            if (tokens_[at].is(";")) {
                altered = {};
            } else if (tokens_[at].kind == TokenKind::bind) {
                ++binds_passed_;
            } else if (tokens_[at].is_word({"CREATE", "ALTER", "DROP", "UNDROP"})) {
                const std::string_view kind = read_definition(at);
                altered = word == "ALTER" && !kind.empty() ? kind : altered;
            } else if ((word == "RENAME" && next == "TO") || (word == "SWAP" && next == "WITH")) {
                if (!altered.empty()) {
                    read_other_name(altered, at);
                }
            } else if (word == "EXECUTE" && next == "IMMEDIATE") {
                read_executed(tokens_[at + 2].is("(") ? at + 3 : at + 2, depth);
            }
        }
    }

private:
    /// Returns the kind of object, if it is one that the catalog lists.
    std::string_view read_definition(TokenIndex verb) {
        constexpr TokenIndex most_modifiers = 6;
        bool is_temporary = false;
        TokenIndex at = verb + 1;
        for (; !tokens_[at].is_word({"TABLE", "VIEW", "SCHEMA", "DATABASE"}); ++at) {
            if (tokens_[at].word().empty() || tokens_[at].is_word({"AS", "COLUMN", "FROM", "ON"}) ||
                at > verb + most_modifiers) {
                return {};
            }
            is_temporary |= tokens_[at].is_any({"TEMP", "TEMPORARY", "VOLATILE"});
        }
        const std::string_view kind = tokens_[at++].word();
        // As in GRANT CREATE TABLE, CREATE VIEW ON SCHEMA.
        if (tokens_[at].is_any({"ON", ","})) {
            return {};
        }
        const bool adds_if_missing = tokens_[at].word() == "IF" && tokens_[at + 1].is("NOT");
        if (tokens_[at].word() == "IF") {
            at += adds_if_missing ? 3 : 2;
        }
        effects_.may_change_types |= !adds_if_missing && !is_temporary && !keeps_its_columns(verb, at);
        const std::vector<std::string> name = name_at(at);
        last_defined_ = last_part_of(name);
        if (is_temporary) {
            effects_.temporary.push_back(last_defined_);
        }
        redefine(kind, name);
        return kind;
    }

    bool keeps_its_columns(TokenIndex verb, TokenIndex name) const {
        TokenIndex action = name + 1;
        while (tokens_[action].is(".")) {
            action += tokens_[action + 1].is(".") ? 1 : 2;
        }
        return tokens_[verb].word() == "ALTER" && tokens_[action].is_word({"ADD", "CLUSTER", "SET", "UNSET"});
    }

    /// `at` is RENAME TO or SWAP WITH.
    void read_other_name(std::string_view kind, TokenIndex at) {
        const std::vector<std::string> name = name_at(at + 2);
        effects_.renamed.emplace_back(last_defined_, last_part_of(name));
        if (tokens_[at].word() == "SWAP") {
            effects_.renamed.emplace_back(last_part_of(name), last_defined_);
        }
        redefine(kind, name);
    }

    void read_executed(TokenIndex at, int depth) {
        constexpr int deepest = 2;
        const std::optional<std::string> text = text_at(at);
        if (!text && !is_string_with_a_ddl_verb(tokens_, at)) {
            return;
        }
        effects_.runs_a_string = true;
        if (!text || depth == deepest) {
            // An escape may touch the word.
            const std::string_view unread = tokens_.text_of(Range::of(at));
            return effects_.assume_the_worst(snowflake::mentions(unread, "TEMP") ||
                                             snowflake::mentions(unread, "VOLATILE"));
        }
        sql::NameTable names;
        const Tokens inner = sql::lex(*text, names);
        const BindValues none;
        DefinitionReader(inner, {}, none, effects_).read(depth + 1);  // It may change schema on the way.
    }

    /// Empty if firn cannot tell it.
    std::vector<std::string> name_at(TokenIndex at) {
        if (!tokens_[at].is("IDENTIFIER") || !tokens_[at + 1].is("(")) {
            return dotted_name(tokens_, at);
        }
        return name_in(text_at(at + 2).value_or(""));
    }

    /// Of a string, or of the next bind.
    std::optional<std::string> text_at(TokenIndex at) {
        const sql::Token& token = tokens_[at];
        if (token.kind == TokenKind::string) {
            return snowflake::leading_string(tokens_.text_of(Range::of(at)));
        }
        if (token.kind != TokenKind::bind && !token.is(":")) {
            return std::nullopt;
        }
        const auto bound = binds_.find(token.is(":") ? std::string(tokens_.text_of(Range::of(at + 1)))
                                                     : std::to_string(binds_passed_ + 1));
        effects_.needs_binds |= bound == binds_.end();
        return bound == binds_.end() ? std::nullopt : std::optional(bound->second);
    }

    void redefine(std::string_view kind, std::vector<std::string> parts) {
        const std::size_t depth = kind == "DATABASE" ? 1 : kind == "SCHEMA" ? 2 : 3;
        if (parts.empty()) {
            return effects_.redefine_everything();
        }
        if (parts.size() > depth) {
            return;
        }
        std::vector<std::string> full = {current_.database, current_.schema};
        full.resize(depth - parts.size());
        full.insert(full.end(), parts.begin(), parts.end());
        full.resize(3);
        const ObjectName name{full[0], full[1], full[2]};
        const bool lacks_a_part = name.database.empty() || (depth == 3 && name.schema.empty());
        effects_.redefined.push_back(lacks_a_part ? name.anywhere() : name);
        effects_.redefined_in_any_schema.push_back(parts.size() < depth ? name.anywhere() : name);
    }

    const Tokens& tokens_;
    const ObjectName current_;
    const BindValues& binds_;
    Effects& effects_;
    std::size_t binds_passed_ = 0;
    std::string last_defined_;
};

}  // namespace

ObjectName ObjectName::anywhere() const {
    if (!table.empty()) {
        return {"", "", table};
    }
    return schema.empty() ? *this : ObjectName{"", schema, ""};
}

std::array<ObjectName, 6> ObjectName::holders() const {
    const ObjectName its_schema{database, schema};
    return {*this, anywhere(), its_schema, its_schema.anywhere(), ObjectName{database}, ObjectName()};
}

bool Effects::empty() const {
    return !in_transaction && !ends_with_dml && parameters.empty() && redefined.empty();
}

void Effects::assume_the_worst(bool may_make_a_temporary) {
    redefine_everything();
    may_change_types = true;
    if (may_make_a_temporary) {
        temporary.emplace_back();
    }
}

void Effects::redefine_everything() {
    redefined.emplace_back();
    redefined_in_any_schema.emplace_back();
}

Effects effects_of(std::string_view sql, const std::string& database, const std::string& schema) {
    return effects_with_binds(sql, {database, schema}, {});
}

Effects effects_with_binds(std::string_view sql, const ObjectName& current, const BindValues& binds) {
    sql::NameTable names;
    const Tokens tokens = sql::lex(sql, names);
    Effects effects;
    DefinitionReader(tokens, current, binds, effects).read();
    if (!tokens.error) {
        SessionReader reader(tokens, effects);
        for (const sql::Wrapper& wrapper : sql::split_statements(tokens)) {
            reader.read(wrapper.statement);
        }
    }
    return effects;
}

}  // namespace firn::proxy::shadow
