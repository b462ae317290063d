#include "proxy/snowflake/statement_request.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/base/json_writer.hpp"
#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

std::string_view sql_key(Api api) {
    return api == Api::driver ? "sqlText" : "statement";
}

/// Every statement is searched, so blocks without "ALT" are ruled out by a loop that the compiler vectorises.
bool has_alter(std::string_view sql) {
    constexpr std::string_view word = "ALTER";
    constexpr std::size_t block = 64;
    const auto may_start_in_block = [](const char* text) {
        constexpr char lower = 'a' - 'A';
        unsigned char found = 0;
        for (std::size_t i = 0; i < block; ++i) {
            found |=
                ((text[i] | lower) == 'a') & ((text[i + 1] | lower) == 'l') & ((text[i + 2] | lower) == 't');
        }
        return found != 0;
    };
    for (; sql.size() >= block + word.size(); sql.remove_prefix(block)) {
        if (may_start_in_block(sql.data()) &&
            to_upper(sql.substr(0, block + word.size())).find(word) != std::string::npos) {
            return true;
        }
    }
    return to_upper(sql).find(word) != std::string::npos;
}

bool counts_several_statements(json::Value parameters) {
    return std::ranges::any_of(parameters.members(), [](const auto& member) {
        return equals_ignoring_case(member.first, "MULTI_STATEMENT_COUNT") && member.second.text() != "1";
    });
}

}  // namespace

StatementRequest::StatementRequest(const net::Request& request, Api api)
    : api(api),
      says_it_is_a_retry(!request.parameter("retryCount").empty() || !request.parameter("retry").empty()),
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
    mentions_alter = has_alter(sql);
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
}

void StatementRequest::set_own_parameters(Session& session) const {
    session.parameters.set_all(json::Document(own_parameters).root());
}

bool StatementRequest::may_change_context_unseen() const {
    if (!may_hide_a_use()) {
        return false;
    }
    // A search, not a parse: the USE may sit in a script or in EXECUTE IMMEDIATE's string.
    const std::string upper = " " + to_upper(sql);
    const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    for (std::size_t at = upper.find("USE"); at != std::string::npos; at = upper.find("USE", at + 1)) {
        if (!is_in_word(upper[at - 1]) && !is_in_word(upper[at + 3])) {
            return true;
        }
    }
    return false;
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
