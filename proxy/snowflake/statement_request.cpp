#include "proxy/snowflake/statement_request.hpp"

#include <firn/outline.hpp>

#include "proxy/base/digest.hpp"
#include "proxy/base/json_writer.hpp"
#include "proxy/base/text.hpp"
#include "proxy/snowflake/statement_words.hpp"

namespace firn::proxy::snowflake {
namespace {

std::string_view sql_key(Api api) {
    return api == Api::driver ? "sqlText" : "statement";
}

std::string identity_of(const Context& context, std::string_view sql) {
    constexpr std::size_t most_to_lex = 32 * kib;
    return digest(json::quote(context.role) + json::quote(context.warehouse) + json::quote(context.database) +
                  json::quote(context.schema) + mask_literals(sql.substr(0, most_to_lex)));
}

bool is_on(std::string_view flag) {
    return !flag.empty() && !equals_ignoring_case(flag, "false");
}

bool counts_several_statements(json::Value parameters) {
    return std::ranges::any_of(parameters.members(), [](const auto& member) {
        return equals_ignoring_case(member.first, "MULTI_STATEMENT_COUNT") && member.second.text() != "1";
    });
}

}  // namespace

StatementRequest::StatementRequest(const net::Request& request, Api api)
    : api(api),
      says_it_is_a_retry(!request.parameter("retryCount").empty() || is_on(request.parameter("retry"))),
      async(api == Api::sql_api && equals_ignoring_case(request.parameter("async"), "true")) {
    if (const std::string_view id = request.parameter("requestId"); is_plain_id(id)) {
        request_id = id;
    }
    has_unclear_request_id = request_id.empty() && request.target.find("requestId") != std::string::npos;
}

void StatementRequest::read_body(std::string text, Session& session) {
    const json::Document document(text);
    const auto [statement, parameters, async_exec, describes, number] =
        document.root().pick({sql_key(api), "parameters", "asyncExec", "describeOnly", "sequenceId"});
    if (number.is_number() && number.integer() >= 0) {
        sequence_id = number.integer();
    }
    if (!statement.is_string() || document.root().repeats_a_key() || parameters.repeats_a_key()) {
        return;
    }
    readable = !has_unclear_request_id;
    body = std::move(text);
    sql = statement.string();
    sql_hash = quick_hash(sql);
    mentions_alter = mentions(sql, "ALTER");
    only_about_rows_ = is_only_about_rows(sql);
    allows_several_statements = counts_several_statements(parameters);
    if (!parameters.members().empty() || !parameters.items().empty()) {
        own_parameters = parameters.shown();
        session.parameters.set_all(parameters);
    }
    if (api == Api::driver) {
        async = async_exec.is_true();
        describe_only = describes.is_true();
        return;
    }
    session.context.role = name_from(document["role"]);
    session.context.warehouse = name_from(document["warehouse"]);
    session.context.database = name_from(document["database"]);
    session.context.schema = name_from(document["schema"]);
    if (!request_id.empty()) {
        identity = identity_of(session.context, sql);
    }
}

void StatementRequest::set_own_parameters(Session& session) const {
    session.parameters.set_all(json::Document(own_parameters).root());
}

bool StatementRequest::may_change_context_unseen() const {
    return !readable || (!describe_only && !only_about_rows_ && may_change_a_session(sql));
}

bool StatementRequest::may_begin_or_end_a_transaction() const {
    return !only_about_rows_ && !describe_only && !only_looks_or_transfers(sql);
}

std::vector<json::Edit> StatementRequest::edits_to_send(std::string quoted_sql) const {
    std::vector<json::Edit> edits(2);
    edits[0] = {sql_key(api), std::move(quoted_sql)};
    // It names a compilation of the client's text, which Snowflake might reuse.
    edits[1] = {"describedJobId", std::nullopt};
    return edits;
}

std::vector<json::Edit> StatementRequest::edits_to_compile(std::string_view new_sql) const {
    std::vector<json::Edit> edits = edits_to_send(json::quote(new_sql));
    edits.push_back({"describeOnly", "true"});
    edits.push_back({"asyncExec", "false"});
    // The client's numbers are its own. Node's driver sends none.
    edits.push_back({"sequenceId", std::nullopt});
    return edits;
}

}  // namespace firn::proxy::snowflake
