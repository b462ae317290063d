#include "proxy/ledger/records.hpp"

#include <algorithm>
#include <array>

#include "proxy/base/digest.hpp"
#include "proxy/base/log.hpp"

namespace firn::proxy::ledger {
namespace {

constexpr std::array<std::string_view, 3> action_names = {"forwarded", "rewritten", "fell_back"};
constexpr std::array<std::string_view, 5> outcome_names = {"pending", "detached", "succeeded", "failed",
                                                           "unknown"};

// Each record lists its fields once, for a Writer or a Reader to visit.

void context_fields(auto& visit, auto& context) {
    visit("user", context.user);
    visit("role", context.role);
    visit("warehouse", context.warehouse);
    visit("database", context.database);
    visit("schema", context.schema);
    visit("application", context.application);
}

void session_fields(auto& visit, auto& session) {
    visit("id", session.id);
    visit("snowflake_id", session.snowflake_id);
    visit("identified", session.identified);
    context_fields(visit, session.context);
    visit("context_in_doubt", session.context_in_doubt);
    visit("quoted_identifiers_ignore_case", session.parameters.quoted_identifiers_ignore_case);
    visit("search_path", session.parameters.search_path);
    visit("transaction_abort_on_error", session.parameters.transaction_abort_on_error);
    visit("autocommit_off", session.parameters.autocommit_off);
    visit("own_warehouse", session.placement.own_warehouse);
    visit("login_warehouse", session.placement.login_warehouse);
    visit("switched", session.placement.switched);
}

void run_fields(auto& visit, auto& run) {
    visit("execution_ms", run.execution_ms);
    visit("scanned_bytes", run.scanned_bytes);
    visit("spilled_bytes", run.spilled_bytes);
}

void size_history_fields(auto& visit, auto& history) {
    visit("key", history.key);
    visit("usual_size", history.usual_size);
    visit("usual_runs", history.usual_runs);
    visit("hint", history.hint);
    visit("hinted_runs", history.hinted_runs);
    visit("hinted_at", history.hinted_at);
    visit("rests_until", history.rests_until);
    visit("measured_at", history.measured_at);
}

void note_fields(auto& visit, auto& note) {
    visit("rule", note.rule);
    visit("applied", note.applied);
    visit("code", note.code);
    visit("message", note.message);
    visit("line", note.line);
    visit("column", note.column);
}

void logged_fields(auto& visit, auto& decision) {
    visit("query_id", decision.query_id);
    visit("request_id", decision.request_id);
    visit("client_address", decision.client_address);
    context_fields(visit, decision.context);
    visit("has_query_tag", decision.has_query_tag);
    visit("tool", decision.source.tool);
    visit("source_kind", decision.source.kind);
    visit("source", decision.source.id);
    visit("policy_version", decision.policy_version);
    visit("team", decision.team);
    visit("mode", decision.mode);
    visit("kind", decision.kind);
    visit("action", decision.action);
    visit("reason", decision.reason);
    visit("rules", decision.rules);
    visit("observed_rules", decision.observed_rules);
    visit("fingerprint_before", decision.fingerprint_before);
    visit("fingerprint_after", decision.fingerprint_after);
    visit("shape", decision.shape);
    visit("tables", decision.tables);
    visit("hint", decision.hint.size);
    visit("hint_reason", decision.hint.reason);
    visit("hint_credits", decision.hint.credits);
    visit("routing", decision.routing);
    visit("routed_to", decision.routed_to);
    visit("outcome", decision.outcome);
    visit("error_code", decision.error_code);
    visit("rewrite_query_id", decision.rewrite_query_id);
    visit("rewrite_error_code", decision.rewrite_error_code);
    visit("elapsed_ms", decision.elapsed_ms);
}

void stored_fields(auto& visit, auto& decision) {
    logged_fields(visit, decision);
    visit("key", decision.key);
    visit("session", decision.session);
    visit("started_at", decision.started_at);
    visit("explanation", decision.explanation);
    visit("hint_explanation", decision.hint.explanation);
    visit("rules_tried", decision.recipe.rules);
    visit("switches", decision.recipe.switches);
    visit("uses_catalog", decision.recipe.uses_catalog);
    visit("shape_after", decision.shape_after);
    visit("async", decision.async);
    visit("compiled_first", decision.compiled_first);
    visit("other_ids", decision.other_ids);
    visit("notes", decision.notes);
}

using Notes = std::shared_ptr<const std::vector<Note>>;
using Runs = std::vector<SizeHistory::Run>;
using snowflake::Size;

struct Writer {
    json::Object object;

    void operator()(std::string_view key, const std::string& value) { object.string(key, value); }
    void operator()(std::string_view key, const std::vector<std::string>& value) {
        object.strings(key, value);
    }
    void operator()(std::string_view key, bool value) { object.boolean(key, value); }
    void operator()(std::string_view key, std::int64_t value) { object.integer(key, value); }
    void operator()(std::string_view key, std::uint32_t value) { object.integer(key, value); }
    void operator()(std::string_view key, Action value) { object.string(key, to_string(value)); }
    void operator()(std::string_view key, Outcome value) { object.string(key, to_string(value)); }

    void operator()(std::string_view key, Size value) { object.string(key, to_string(value)); }

    void operator()(std::string_view key, std::optional<Size> value) {
        object.string(key, value ? to_string(*value) : "");
    }

    void operator()(std::string_view key, std::optional<double> value) {
        if (value) {
            object.number(key, *value);
        } else {
            object.raw(key, "null");
        }
    }

    void operator()(std::string_view key, const Runs& runs) {
        std::string list;
        for (const SizeHistory::Run& run : runs) {
            Writer writer;
            run_fields(writer, run);
            list += (list.empty() ? "" : ",") + writer.object.text();
        }
        object.raw(key, "[" + list + "]");
    }

    void operator()(std::string_view key, const Notes& notes) {
        std::string list;
        for (std::size_t i = 0; notes && i < notes->size(); ++i) {
            Writer writer;
            note_fields(writer, (*notes)[i]);
            list += (i == 0 ? "" : ",") + writer.object.text();
        }
        object.raw(key, "[" + list + "]");
    }
};

struct Reader {
    json::Value object;

    void operator()(std::string_view key, std::string& value) const { value = object[key].string(); }
    void operator()(std::string_view key, bool& value) const { value = object[key].is_true(); }
    void operator()(std::string_view key, std::int64_t& value) const { value = object[key].integer(); }
    void operator()(std::string_view key, Action& value) const { read_name(key, action_names, value); }
    void operator()(std::string_view key, Outcome& value) const { read_name(key, outcome_names, value); }

    void operator()(std::string_view key, std::uint32_t& value) const {
        value = static_cast<std::uint32_t>(object[key].integer());
    }

    void operator()(std::string_view key, std::vector<std::string>& values) const {
        for (const json::Value item : object[key].items()) {
            values.emplace_back(item.string());
        }
    }

    void operator()(std::string_view key, Size& value) const { read_name(key, snowflake::size_names, value); }

    void operator()(std::string_view key, std::optional<Size>& value) const {
        value = snowflake::parse_size(object[key].string());
    }

    void operator()(std::string_view key, std::optional<double>& value) const {
        if (object[key].is_number()) {
            value = object[key].number();
        }
    }

    void operator()(std::string_view key, Runs& runs) const {
        for (const json::Value item : object[key].items()) {
            const Reader reader{item};
            run_fields(reader, runs.emplace_back());
        }
    }

    void operator()(std::string_view key, Notes& notes) const {
        auto list = std::make_shared<std::vector<Note>>();
        for (const json::Value item : object[key].items()) {
            const Reader reader{item};
            note_fields(reader, list->emplace_back());
        }
        notes = std::move(list);
    }

    template <typename Enum>
    void read_name(std::string_view key, const auto& names, Enum& value) const {
        if (const auto found = std::ranges::find(names, object[key].string()); found != names.end()) {
            value = static_cast<Enum>(found - names.begin());
        }
    }
};

}  // namespace

std::string_view to_string(Action action) {
    return action_names.at(static_cast<std::size_t>(action));
}

std::string_view to_string(Outcome outcome) {
    return outcome_names.at(static_cast<std::size_t>(outcome));
}

std::string Decision::rewrite_key(const std::string& rewritten_shape) const {
    return digest(team + '\0' + context.database + '\0' + context.schema + '\0' + shape + rewritten_shape);
}

void Totals::add(const Decision& decision) {
    ++statements;
    rewritten += decision.action == Action::rewritten ? 1 : 0;
    would_rewrite += decision.action == Action::forwarded && !decision.rules.empty() ? 1 : 0;
    fell_back += decision.action == Action::fell_back ? 1 : 0;
    failed += decision.outcome == Outcome::failed ? 1 : 0;
    elapsed_ms += decision.elapsed_ms;
}

json::Object log_fields(const Decision& decision) {
    Writer writer;
    writer("time", format_time(decision.started_at));
    logged_fields(writer, decision);
    return std::move(writer.object);
}

std::string to_json(const Decision& decision) {
    Writer writer;
    stored_fields(writer, decision);
    return writer.object.text();
}

std::string to_json(const snowflake::Session& session) {
    Writer writer;
    session_fields(writer, session);
    writer("has_query_tag", session.parameters.query_tag != "");
    return writer.object.text();
}

std::string to_json(const SizeHistory& history) {
    Writer writer;
    size_history_fields(writer, history);
    return writer.object.text();
}

std::optional<SizeHistory> size_history_from_json(const std::string& text) {
    const json::Document document(text);
    const Reader reader{document.root()};
    SizeHistory history;
    size_history_fields(reader, history);
    return history.key.empty() ? std::nullopt : std::optional(std::move(history));
}

std::optional<Decision> decision_from_log(const std::string& line) {
    const json::Document document(line);
    const Reader reader{document.root()};
    Decision decision;
    logged_fields(reader, decision);
    return document["action"].is_string() ? std::optional(std::move(decision)) : std::nullopt;
}

std::optional<Decision> decision_from_json(const std::string& text) {
    const json::Document document(text);
    const Reader reader{document.root()};
    Decision decision;
    stored_fields(reader, decision);
    return decision.key.empty() ? std::nullopt : std::optional(std::move(decision));
}

std::optional<snowflake::Session> session_from_json(const std::string& text) {
    const json::Document document(text);
    const Reader reader{document.root()};
    snowflake::Session session;
    session_fields(reader, session);
    if (document["has_query_tag"].is_true()) {
        session.parameters.query_tag.reset();
    }
    return session.id.empty() ? std::nullopt : std::optional(std::move(session));
}

}  // namespace firn::proxy::ledger
