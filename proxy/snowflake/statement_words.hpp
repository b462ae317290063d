// What a statement's words tell without a parse. They may sit in a script or in EXECUTE IMMEDIATE's string,
// so each answer errs on the side of caution.
#pragma once

#include <string_view>

namespace firn::proxy::snowflake {

inline bool is_in_word(char c) {
    return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

/// In any case, and also inside a longer word. `letters` are two or more, in upper case.
bool mentions(std::string_view sql, std::string_view letters);

/// Whether it is plainly one query, or one statement that writes rows. Quick enough to ask of every one.
bool is_only_about_rows(std::string_view sql);

bool starts_as_a_query(std::string_view sql);

/// Whether it is plainly one SHOW, DESCRIBE, EXPLAIN, LIST, PUT or GET.
bool only_looks_or_transfers(std::string_view sql);

/// As a whole word, even in a literal or a comment.
bool has_one_of(std::string_view sql, std::initializer_list<std::string_view> words);
/// CREATE, ALTER, DROP or UNDROP, in that way.
bool has_ddl_verb(std::string_view sql);

/// In any other, such as CREATE TABLE AS or PUT, a word like USE is only a name, a literal or a comment.
bool is_command_or_script(std::string_view sql);

/// Whether it may change the role, warehouse, database, schema or query tag.
bool may_change_a_session(std::string_view sql);

/// For one that may: whether that can be the role, database or schema, which decide what a name means.
bool has_words_that_change_names(std::string_view sql);

}  // namespace firn::proxy::snowflake
