// Reads a statement's verb, target and sources from its tokens. This works on text that was cut short, and
// on the commands that the rewriter does not parse.
#include <algorithm>
#include <set>

#include "advisor/facts/internal.hpp"
#include "advisor/facts/statement.hpp"
#include "advisor/facts/token_cursor.hpp"
#include "advisor/input/values.hpp"

namespace firn::advisor {
namespace {

using namespace sql;

class CommandReader : private TokenCursor {
public:
    CommandReader(const Tokens& tokens, Options& session, Facts& facts)
        : TokenCursor(tokens), session_(session), facts_(facts) {}

    void read_command() {
        if (here().is_any({"SELECT", "WITH", "("})) {
            facts_.verb = Verb::query;
        } else if (accept({"CREATE"})) {
            read_create();
        } else if (accept({"INSERT"})) {
            read_insert();
        } else if (accept({"MERGE"})) {
            read_target(Verb::merge);
        } else if (accept({"UPDATE"})) {
            read_target(Verb::update);
        } else if (accept({"DELETE"})) {
            read_delete();
        } else if (accept({"TRUNCATE"})) {
            read_target(Verb::truncate);
        } else if (accept({"COPY"})) {
            read_copy();
        } else if (accept({"ALTER"})) {
            read_alter();
        } else if (accept({"DROP"})) {
            read_drop();
        } else if (accept({"GRANT"})) {
            read_grant();
        } else if (facts_.task && accept({"EXECUTE"})) {
            read_sources_in_string(at_ + 1);
        } else if (accept({"COMMIT"})) {
            facts_.verb = Verb::commit;
        } else if (here().is_word({"SHOW", "REVOKE", "EXPLAIN"})) {
            at_ = tokens_.size();
        }
    }

    /// Takes each name after FROM, JOIN and their kin. A CTE's name may be among them, which does no harm.
    void read_sources() {
        std::vector<bool> in_from_clause{false};  // One entry for each open bracket.
        while (at_ < tokens_.size()) {
            const Token& token = tokens_[at_++];
            const bool names_source = token.is_any({"FROM", "JOIN", "USING"}) || token.is_word({"CLONE"});
            if (token.opens()) {
                in_from_clause.push_back(false);
            } else if (token.closes() && in_from_clause.size() > 1) {
                in_from_clause.pop_back();
            } else if (token.is_any({"SELECT", "WHERE", "GROUP", "ORDER", "QUALIFY", "WHEN", ";"})) {
                in_from_clause.back() = false;
            } else if (names_source || (token.is(",") && in_from_clause.back())) {
                in_from_clause.back() = true;
                const bool is_subquery = tokens_.starts_query(at_);
                for (; here().is("(") && !is_subquery; ++at_) {
                    in_from_clause.push_back(true);  // A join in brackets.
                }
                facts_.has_unknown_reads |= is_named_by_value();
                add_read(read_name());
            }
        }
    }

private:
    /// Empty if no name stands here.
    std::string read_name() {
        const std::vector<Name> path = read_path();
        return path.empty() ? "" : table_name(path, session_);
    }

    /// DB or DB.SCHEMA, as the names of its tables begin.
    std::string read_container(bool is_database) {
        skip({"IF", "NOT", "EXISTS"});
        std::vector<Name> path = read_path();
        if (path.empty() || path.size() > 2) {
            return {};
        }
        path.push_back(names_.unquoted("T"));
        const std::string table = table_name(path, is_database ? Options() : session_);
        return table.substr(0, table.rfind('.'));
    }

    void add_read(const std::string& table) {
        if (!table.empty() && seen_.insert(table).second) {
            facts_.reads.push_back({.table = table});
        }
    }

    void read_target(Verb verb) {
        skip({"INTO", "FROM", "TABLE", "IF", "NOT", "EXISTS"});
        facts_.target = read_name();
        facts_.verb = facts_.target.empty() ? Verb::other : verb;
    }

    /// The first name of each entry in `(a int, b, ...)`.
    void read_column_list() {
        if (!here().is("(") || here().partner < at_ || tokens_.starts_query(at_)) {
            return;
        }
        const TokenIndex close = here().partner;
        for (TokenIndex i = at_ + 1; i < close; i = tokens_.skip(i)) {
            const bool is_constraint = tokens_[i].is_word({"CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN"});
            if (tokens_[i - 1].is_any({"(", ","}) && tokens_[i].name != nullptr && !is_constraint) {
                facts_.target_columns.push_back(sql_name(tokens_[i].name->text));
            }
        }
        at_ = close + 1;
    }

    void read_cluster_key() {
        TokenIndex i = find({"CLUSTER"}) + 2;
        i += tokens_[i].is_word({"LINEAR"}) ? 1 : 0;
        for (const TokenIndex close = tokens_[i].partner; i < close; ++i) {
            if (tokens_[i].name != nullptr && !tokens_[i + 1].is("(")) {
                facts_.cluster_by.push_back(sql_name(tokens_[i].name->text));
            }
        }
    }

    void read_create() {
        skip({"OR", "REPLACE", "ALTER", "LOCAL", "GLOBAL", "TRANSIENT", "SECURE"});
        facts_.is_temporary = accept({"TEMP", "TEMPORARY", "VOLATILE"});
        skip({"RECURSIVE", "ICEBERG"});
        if (accept({"TABLE"})) {
            read_create_table();
        } else if (accept({"VIEW"})) {
            read_create_view();
        } else if (accept({"FUNCTION"})) {
            read_function();
        } else if (here().is_word({"DATABASE", "SCHEMA"})) {
            read_container_change();
        } else if (accept({"STREAM"})) {
            read_target(Verb::create_stream);
            at_ = find({"ON"});
            skip({"ON", "TABLE", "VIEW"});
            add_read(read_name());
        } else if (accept({"WAREHOUSE"})) {
            read_warehouse();
        } else if (accept({"TASK"}) && !facts_.task) {
            const TokenIndex body = find({"AS"});
            facts_.task = {.follows_task = find({"AFTER"}) < body, .waits_for_stream = find({"WHEN"}) < body};
            at_ = body + 1;
            read_command();
        }
    }

    /// A view or a function looks for its tables in its own schema. Returns its name.
    std::string enter_schema_of_new_object() {
        skip({"IF", "NOT", "EXISTS"});
        const std::vector<Name> path = read_path();
        if (path.size() == 3) {
            session_.database = path[0]->text;
        }
        if (path.size() > 1) {
            const Name schema = path[path.size() - 2];
            session_.schema = schema != nullptr ? schema->text : "PUBLIC";
        }
        return path.empty() ? "" : table_name(path, session_);
    }

    void read_create_view() {
        facts_.target = enter_schema_of_new_object();
        facts_.verb = facts_.target.empty() ? Verb::other : Verb::create_view;
        read_column_list();
    }

    /// A history does not show what a function reads when it is called.
    void read_function() {
        enter_schema_of_new_object();
        read_sources_in_string(find({"AS"}) + 1);
    }

    void read_sources_in_string(TokenIndex at) {
        if (tokens_[at].kind == TokenKind::string) {
            const Tokens inner = lex_string(at);
            CommandReader(inner, session_, facts_).read_sources();
        }
    }

    void read_drop() {
        if (accept({"TABLE"})) {
            read_target(Verb::drop);
        }
    }

    /// Nor does it show the reads through a share.
    void read_grant() {
        const TokenIndex grantee = find({"TO"}) + 1;
        at_ = find({"ON"}) + 1;
        if (!tokens_[grantee].is_word({"SHARE", "DATABASE"})) {
            at_ = tokens_.size();
        } else if (accept({"ALL"})) {
            const bool is_about_rows = find({"TABLES", "VIEWS"}) < grantee;
            at_ = find({"IN"}) + 1;
            const bool is_database = tokens_[at_++].is_word({"DATABASE"});
            facts_.shared_container = is_about_rows ? read_container(is_database) : "";
        } else if (!here().is_word({"DATABASE", "SCHEMA"})) {
            skip({"ICEBERG", "TABLE", "VIEW"});
            add_read(read_name());
        }
    }

    void read_create_table() {
        const bool may_do_nothing = here().is_word({"IF"});
        read_target(Verb::create_empty_table);
        read_column_list();
        read_cluster_key();
        if (may_do_nothing || here().is_word({"CLONE"}) || facts_.target.empty()) {
            facts_.verb = Verb::other;
        } else if (find({"AS"}) < tokens_.size()) {
            facts_.verb = Verb::create_table_as;
        }
    }

    void read_insert() {
        facts_.overwrites = accept({"OVERWRITE"});
        read_target(Verb::insert_select);
        read_column_list();
        // Drivers also write rows as SELECT ... FROM VALUES, or as a SELECT from nothing.
        at_ = here().is("SELECT") ? find({"FROM"}) : at_;
        const TokenIndex source = at_ + (here().is("FROM") ? (tokens_[at_ + 1].is("(") ? 2 : 1) : 0);
        if (!facts_.target.empty() && (tokens_[source].is("VALUES") || source >= tokens_.size())) {
            facts_.verb = Verb::insert_values;
        }
    }

    void read_delete() {
        read_target(Verb::delete_rows);
        const TokenIndex where = find({"WHERE"});
        TokenIndex end = tokens_.size();
        end -= tokens_[end - 1].is(";") ? 1 : 0;
        const bool is_true = end == where + 2 && tokens_[where + 1].is("TRUE");
        const bool is_one_equals_one = end == where + 4 && tokens_[where + 2].is("=") &&
                                       tokens_.same(Range::of(where + 1), Range::of(where + 3));
        if (!facts_.target.empty() && !tokens_.error && (where >= end || is_true || is_one_equals_one)) {
            facts_.verb = Verb::truncate;
        }
    }

    void read_copy() {
        read_target(Verb::load);
        for (TokenIndex i = at_; i < tokens_.size() && facts_.other_name.empty(); ++i) {
            const std::string_view text = tokens_.text_of(Range::of(i));
            if (tokens_[i].kind == TokenKind::location && text.starts_with('@')) {
                // The stage's name, without the path in it.
                facts_.other_name = text.substr(0, text.find('/'));
            }
        }
    }

    void read_alter() {
        if (accept({"WAREHOUSE"})) {
            read_warehouse();
            return;
        }
        if (here().is_word({"DATABASE", "SCHEMA"})) {
            read_container_change();
            return;
        }
        if (!accept({"TABLE", "VIEW"})) {
            return;
        }
        read_target(Verb::other);
        read_cluster_key();
        const bool swaps = here().is_word({"SWAP"});
        if (accept({"SWAP", "RENAME"}) && accept({"WITH", "TO"})) {
            facts_.other_name = read_name();
            if (!facts_.target.empty() && !facts_.other_name.empty()) {
                facts_.verb = swaps ? Verb::swap : Verb::rename;
            }
        }
    }

    void read_container_change() {
        const bool is_database = tokens_[at_++].is_word({"DATABASE"});
        const std::string first = read_container(is_database);
        const bool clones = here().is_word({"CLONE"});
        const bool renames = here().is_word({"RENAME"});
        if (!accept({"CLONE", "SWAP", "RENAME"})) {
            return;
        }
        skip({"WITH", "TO"});
        const std::string second = read_container(is_database);
        if (!renames) {
            facts_.container_origins.emplace_back(first, second);
        }
        if (!clones) {
            facts_.container_origins.emplace_back(second, first);
        }
    }

    void read_warehouse() {
        constexpr double longest_seconds = 1e7;
        constexpr Millis snowflakes_default = 10 * minute;
        const bool may_do_nothing = here().is_word({"IF"}) && tokens_[at_ + 1].is("NOT");
        skip({"IF", "NOT", "EXISTS"});
        facts_.verb = Verb::alter_warehouse;
        // With no name, it is the session's warehouse.
        if (!here().is_word({"SET", "UNSET", "SUSPEND", "RESUME"})) {
            const std::vector<Name> path = read_path();
            if (path.empty() || may_do_nothing) {
                return;
            }
            facts_.target = path.back()->text;
        }
        facts_.suspends_warehouse = accept({"SUSPEND"});
        const TokenIndex setting = find({"AUTO_SUSPEND"});
        const TokenIndex value = setting + 2;
        if (here().is_word({"UNSET"}) && setting < tokens_.size()) {
            facts_.auto_suspend = snowflakes_default;
        } else if (tokens_[value].is("NULL")) {
            facts_.auto_suspend = 0;
        } else if (tokens_[value].is_literal()) {
            std::string digits(tokens_.text_of(Range::of(value)));
            std::erase(digits, '\'');
            if (const auto seconds = parse_number(digits)) {
                facts_.auto_suspend = static_cast<Millis>(std::min(*seconds, longest_seconds)) * second;
            }
        }
    }

    Options& session_;
    Facts& facts_;
    std::set<std::string> seen_;
};

}  // namespace

void read_command(const Tokens& tokens, Options& session, Facts& facts) {
    CommandReader reader(tokens, session, facts);
    reader.read_command();
    reader.read_sources();
}

}  // namespace firn::advisor
