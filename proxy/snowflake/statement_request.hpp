// The request that submits a statement, in either API.
#pragma once

#include <string>
#include <vector>

#include "proxy/snowflake/route.hpp"
#include "proxy/snowflake/session.hpp"

namespace firn::proxy::snowflake {

struct StatementRequest {
    /// Reads the URL. `read_body` adds the rest.
    StatementRequest(const net::Request& request, Api api);

    /// Also applies to `session` what the body sets for this statement alone.
    void read_body(std::string text, Session& session);

    /// Applies those parameters again, to a newer copy of the session.
    void set_own_parameters(Session& session) const;

    /// `sql` if the word ALTER is anywhere in it, else empty. Only such text can change a parameter.
    std::string_view sql_that_alters() const { return mentions_alter ? sql : std::string_view(); }

    /// Whether it may change the context or the tag, which only a timely reply would then tell.
    bool may_change_context_unseen() const;
    /// False for most statements. Then neither of those two has anything to find.
    bool may_need_search() const { return !readable || mentions_alter || !only_about_rows_; }

    bool may_begin_or_end_a_transaction() const;

    /// What to change in `body` to send other text, given as a JSON string, in place of `sql`.
    std::vector<json::Edit> edits_to_send(std::string quoted_sql) const;
    /// What to change in `body` to have `new_sql` compiled and not run. Only drivers can ask for that.
    std::vector<json::Edit> edits_to_compile(std::string_view new_sql) const;

    Api api;
    std::string request_id;  ///< The same in each retry. Empty if the client gave none.
    bool says_it_is_a_retry = false;
    /// Repeated or odd, so that firn could not be sure of replacing it in a request of its own.
    bool has_unclear_request_id = false;

    /// False unless the body is JSON in which Snowflake cannot see another statement than firn does.
    bool readable = false;
    std::string body;
    std::string sql;
    std::uint64_t sql_hash = 0;               ///< Its quick_hash.
    std::optional<std::int64_t> sequence_id;  ///< Most drivers number a session's statements.
    std::string own_parameters;               ///< As JSON. Empty if there are none.
    /// For the SQL API, where each request has its own context: a digest of that, and of the text's start
    /// without its literals.
    std::string identity;
    bool mentions_alter = false;
    bool async = false;
    bool describe_only = false;
    bool allows_several_statements = false;

private:
    bool only_about_rows_ = false;
};

}  // namespace firn::proxy::snowflake
