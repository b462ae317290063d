#include "proxy/shadow/effects.hpp"

#include "proxy/base/text.hpp"
#include "proxy/snowflake/result_parameters.hpp"
#include "rewriter/sql/wrapper.hpp"

namespace firn::proxy::shadow {
namespace {

using sql::Range;
using sql::TokenIndex;
using sql::TokenKind;
using sql::Tokens;

constexpr std::size_t most_temporaries = 200;

std::string_view word_at(const Tokens& tokens, TokenIndex at) {
    return tokens[at].kind == TokenKind::word ? tokens[at].name->text : std::string_view();
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return contains(words, word);
}

std::string_view without_quotes(const Tokens& tokens, TokenIndex at) {
    const std::string_view text = tokens.text_of(Range::of(at));
    return text.starts_with('\'') ? text.substr(1, text.size() - 2) : text;
}

/// The parts of the dotted name at `at`, also out of IDENTIFIER('...'). `db..t` has the schema PUBLIC.
std::vector<std::string> name_at(const Tokens& tokens, TokenIndex at) {
    if (tokens[at].is("IDENTIFIER") && tokens[at + 2].kind == TokenKind::string) {
        sql::NameTable names;
        return name_at(sql::lex(without_quotes(tokens, at + 2), names), 0);
    }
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

class Reader {
public:
    Reader(const Tokens& tokens, ObjectName current) : tokens_(tokens), current_(std::move(current)) {}

    void read(Range statement) {
        const std::string_view verb = word_at(tokens_, statement.first);
        if (verb == "ALTER" && word_at(tokens_, statement.first + 1) == "SESSION") {
            read_parameters({statement.first + 2, statement.end});
        } else if (is_one_of(verb, {"CREATE", "ALTER", "DROP", "UNDROP"})) {
            set_transaction(false);  // DDL commits.
            read_definition(statement);
        } else if (is_one_of(verb, {"BEGIN", "START"})) {
            const TokenIndex next = statement.first + 1;
            if (next == statement.end || tokens_[next].is_any({"TRANSACTION", "WORK", "NAME"})) {
                set_transaction(true);
            }
        } else if (is_one_of(verb, {"COMMIT", "ROLLBACK"})) {
            set_transaction(false);
        } else if (is_one_of(verb, {"INSERT", "UPDATE", "DELETE", "MERGE", "COPY", "TRUNCATE"})) {
            effects.ends_with_dml = true;
        }
    }

    Effects effects;

private:
    void set_transaction(bool open) {
        effects.in_transaction = open;
        effects.ends_with_dml = false;
    }

    void read_parameters(Range list) {
        for (TokenIndex at = list.first; at < list.end; ++at) {
            if (const std::string_view name = word_at(tokens_, at); snowflake::bears_on_results(name)) {
                const bool is_set = tokens_[at + 1].is("=") && at + 2 < list.end;
                const std::string_view value = is_set ? without_quotes(tokens_, at + 2) : "";
                effects.parameters[std::string(name)] = value.substr(0, snowflake::longest_parameter);
            }
        }
    }

    void read_definition(Range statement) {
        constexpr TokenIndex most_modifiers = 6;
        bool is_temporary = false;
        TokenIndex at = statement.first + 1;
        for (; !is_one_of(word_at(tokens_, at), {"TABLE", "VIEW", "SCHEMA", "DATABASE"}); ++at) {
            if (word_at(tokens_, at).empty() || tokens_[at].is("AS") ||
                at > statement.first + most_modifiers) {
                return;
            }
            is_temporary |= tokens_[at].is_any({"TEMP", "TEMPORARY", "VOLATILE"});
        }
        const std::string_view kind = word_at(tokens_, at++);
        if (word_at(tokens_, at) == "IF") {
            at += tokens_[at + 1].is("NOT") ? 3 : 2;
        }
        const std::vector<std::string> name = name_at(tokens_, at);
        if (is_temporary && !name.empty()) {
            effects.temporary.push_back(name.back());
        }
        redefine(kind, name);
        for (; !tokens_[statement.first].is("CREATE") && at < statement.end; ++at) {
            const bool renames = tokens_[at].is("RENAME") && tokens_[at + 1].is("TO");
            if (renames || (word_at(tokens_, at) == "SWAP" && tokens_[at + 1].is("WITH"))) {
                redefine(kind, name_at(tokens_, at + 2));
            }
        }
    }

    void redefine(std::string_view kind, std::vector<std::string> parts) {
        const std::size_t depth = kind == "DATABASE" ? 1 : kind == "SCHEMA" ? 2 : 3;
        if (parts.empty() || parts.size() > depth) {
            return;
        }
        std::vector<std::string> full = {current_.database, current_.schema};
        full.resize(depth - parts.size());
        full.insert(full.end(), parts.begin(), parts.end());
        full.resize(3);
        const ObjectName name{full[0], full[1], full[2]};
        const bool lacks_a_part = name.database.empty() || (depth == 3 && name.schema.empty());
        effects.redefined.push_back(lacks_a_part ? name.anywhere() : name);
        effects.redefined_in_any_schema.push_back(parts.size() < depth ? name.anywhere() : name);
    }

    const Tokens& tokens_;
    const ObjectName current_;
};

}  // namespace

ObjectName ObjectName::anywhere() const {
    if (!table.empty()) {
        return {"", "", table};
    }
    return schema.empty() ? *this : ObjectName{"", schema, ""};
}

bool Effects::empty() const {
    return !in_transaction && !ends_with_dml && parameters.empty();
}

Effects effects_of(std::string_view sql, const std::string& database, const std::string& schema) {
    sql::NameTable names;
    const Tokens tokens = sql::lex(sql, names);
    Reader reader(tokens, {database, schema});
    if (!tokens.error) {
        for (const sql::Wrapper& wrapper : sql::split_statements(tokens)) {
            reader.read(wrapper.statement);
        }
    }
    return std::move(reader.effects);
}

void SessionState::apply(const Effects& effects, bool autocommit) {
    for (const std::string& name : effects.temporary) {
        has_untold_temporaries_ |= temporary_.size() == most_temporaries;
        if (!has_untold_temporaries_) {
            temporary_.insert(to_upper(name));
        }
    }
    for (const auto& [name, value] : effects.parameters) {
        parameters_[name] = value;
    }
    in_transaction_ =
        effects.in_transaction.value_or(in_transaction_) || (effects.ends_with_dml && !autocommit);
}

Reason SessionState::objection_to(std::string_view sql) const {
    if (in_transaction_) {
        return "open_transaction";
    }
    if (has_untold_temporaries_) {
        return "temporary_table";
    }
    sql::NameTable names;
    for (const sql::Token& token : sql::lex(sql, names).list) {
        if (token.name != nullptr && temporary_.contains(to_upper(token.name->text))) {
            return "temporary_table";
        }
    }
    return {};
}

std::size_t SessionState::bytes() const {
    constexpr std::size_t entry = 400;  // A node, and a name of the longest kind.
    return sizeof(SessionState) + entry * (temporary_.size() + parameters_.size());
}

}  // namespace firn::proxy::shadow
