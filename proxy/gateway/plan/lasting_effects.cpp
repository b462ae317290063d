#include "proxy/gateway/plan/lasting_effects.hpp"

#include "proxy/snowflake/statement_words.hpp"

namespace firn::proxy::gateway {
namespace {

// The most that is lexed, and parsed for binds, on an I/O thread.
constexpr std::size_t small_text = 32 * kib;
constexpr std::size_t small_body = 256 * kib;
/// Room for a definition's words and its name.
constexpr std::size_t longest_heading = 2 * kib;

shadow::BindValues bind_values(const std::string& body) {
    shadow::BindValues values;
    const json::Document document(body);
    for (const auto& [name, bind] : document["bindings"].members()) {
        if (bind["value"].is_string()) {
            values.emplace(name, bind["value"].string());
        }
    }
    return values;
}

shadow::Effects read_effects(const Submission& submission) {
    const snowflake::StatementRequest& request = submission.request;
    const snowflake::Context& context = submission.caller.session.context;
    const std::string_view start = std::string_view(request.sql).substr(0, small_text);
    const bool is_small = request.body.size() <= small_body;
    shadow::Effects effects =
        shadow::effects_with_binds(start, {context.database, context.schema},
                                   is_small ? bind_values(request.body) : shadow::BindValues());
    // One statement names its object at its start. A script can do so anywhere.
    if (start.size() < request.sql.size() && request.sql.find(';') != std::string::npos &&
        snowflake::has_ddl_verb(std::string_view(request.sql).substr(small_text - longest_heading))) {
        effects.assume_the_worst(snowflake::has_one_of(request.sql, {"TEMP", "TEMPORARY", "VOLATILE"}));
    }
    return effects;
}

}  // namespace

std::shared_ptr<const shadow::Effects> lasting_effects(const Submission& submission,
                                                       const std::shared_ptr<const Analysis>& analysis) {
    if (!analysis || analysis->lasting_effects.needs_binds) {
        shadow::Effects effects = read_effects(submission);
        return effects.empty() ? nullptr : std::make_shared<const shadow::Effects>(std::move(effects));
    }
    if (analysis->lasting_effects.empty()) {
        return nullptr;
    }
    return {analysis, &analysis->lasting_effects};
}

std::shared_ptr<const shadow::Watch> watch_unanalyzed(const Submission& submission,
                                                      std::shared_ptr<const policy::Policy> policy) {
    auto effects = submission.request.describe_only ? nullptr : lasting_effects(submission, nullptr);
    if (!effects) {
        return nullptr;
    }
    auto watch = std::make_shared<shadow::Watch>();
    watch->policy = std::move(policy);
    watch->parameters = submission.caller.session.parameters;
    watch->bytes = effects->redefined.size() * 2 * kib;
    watch->effects = std::move(effects);
    watch->schema_is_unsure = true;
    return watch;
}

}  // namespace firn::proxy::gateway
