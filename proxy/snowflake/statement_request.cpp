#include "proxy/snowflake/statement_request.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/base/json_writer.hpp"
#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

std::string_view sql_key(Api api) {
    return api == Api::driver ? "sqlText" : "statement";
}

/// Every statement is searched, so this looks at one byte in five: any ALTER covers one of them.
bool has_alter(std::string_view sql) {
    static constexpr std::string_view word = "ALTER";
    static constexpr std::array<std::uint8_t, 256> place_from_1 = [] {
        std::array<std::uint8_t, 256> places{};
        for (std::uint8_t i = 0; i < word.size(); ++i) {
            places[word[i]] = places[word[i] - 'A' + 'a'] = i + 1;
        }
        return places;
    }();
    for (std::size_t at = word.size() - 1; at < sql.size(); at += word.size()) {
        const std::size_t place = place_from_1[static_cast<unsigned char>(sql[at])];
        if (place != 0 && to_upper(sql[at + 1 - place]) == 'A' &&
            equals_ignoring_case(sql.substr(at + 1 - place, word.size()), word)) {
            return true;
        }
    }
    return false;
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
    const json::Value statement = document[sql_key(api)];
    if (!statement.is_string() || document.root().repeats_a_key() || document["parameters"].repeats_a_key()) {
        return;
    }
    readable = !has_unclear_request_id;
    body = std::move(text);
    sql = statement.string();
    mentions_alter = has_alter(sql);
    allows_several_statements = counts_several_statements(document["parameters"]);
    session.parameters.set_all(document["parameters"]);
    if (api == Api::driver) {
        async = document["asyncExec"].is_true();
        describe_only = document["describeOnly"].is_true();
        return;
    }
    session.context.role = name_from(document["role"]);
    session.context.warehouse = name_from(document["warehouse"]);
    session.context.database = name_from(document["database"]);
    session.context.schema = name_from(document["schema"]);
}

bool StatementRequest::may_change_context_unseen() const {
    if (!async && !allows_several_statements) {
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
