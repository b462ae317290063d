#include "advisor/attribution.hpp"

#include <algorithm>
#include <cctype>

#include "advisor/text/format.hpp"
#include "advisor/text/json.hpp"

namespace firn::advisor {
namespace {

constexpr std::size_t longest_id = 200;
constexpr std::size_t longest_note = 64 << 10;
/// Tools put their comment first or last, so the rest of a much-commented text is not searched.
constexpr std::size_t comments_at_each_end = 4;

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool is_id(std::string_view text) {
    const auto is_allowed = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-';
    };
    return !text.empty() && text.size() <= longest_id && std::ranges::all_of(text, is_allowed);
}

struct NamedId {
    std::string_view kind;
    std::string_view id;
};

Attribution first_id(std::string_view tool, std::initializer_list<NamedId> candidates) {
    for (const auto& [kind, id] : candidates) {
        if (is_id(id)) {
            return {std::string(tool), std::string(kind), std::string(id)};
        }
    }
    return {std::string(tool)};
}

std::string_view path_part_after(std::string_view url, std::string_view marker) {
    const std::size_t at = url.find(marker);
    if (at == std::string_view::npos) {
        return {};
    }
    url.remove_prefix(at + marker.size());
    return url.substr(0, url.find_first_of("/?#"));
}

/// dbt names a generic test after the test, the model and its arguments, which can be SQL literals. This is
/// the part that cannot hold one.
std::string_view without_arguments(std::string_view name) {
    constexpr std::string_view of_a_source = "source_";
    const std::string_view test = name.substr(name.starts_with(of_a_source) ? of_a_source.size() : 0);
    for (const std::string_view of_names_alone : {"not_null_", "unique_", "relationships_"}) {
        if (test.starts_with(of_names_alone) && !test.substr(of_names_alone.size()).starts_with("where_")) {
            return name;
        }
    }
    if (test.starts_with("accepted_values_")) {
        return name.substr(0, name.find("__"));
    }
    // The test and the model are a word each at least, and a package's name comes before them.
    std::size_t end = 0;
    for (int words = name.starts_with("dbt_") ? 4 : 2; words > 0 && end != std::string_view::npos; --words) {
        end = name.find('_', end + 1);
    }
    return name.substr(0, end);
}

Attribution from_dbt(const std::string& full_id) {
    std::string node = full_id;
    const std::string prefix = node.substr(0, node.find('.'));
    // Only a generic test has a fourth part, its hash: test.PACKAGE.NAME.HASH.
    if (prefix == "test" && std::ranges::count(node, '.') >= 3) {
        const std::size_t start = node.find('.', prefix.size() + 1) + 1;
        const std::string name = node.substr(start, node.rfind('.') - start);
        node.replace(start, name.size(), without_arguments(name));
    }
    const bool is_listed = prefix == "model" || prefix == "test" || prefix == "snapshot" || prefix == "seed";
    Attribution found = first_id("dbt", {{is_listed ? std::string_view(prefix) : "node", node}});
    found.id_in_full = node != full_id && is_id(full_id) ? full_id : "";
    return found;
}

Attribution from_sigma(std::string_view url) {
    // The workbook's title comes before its id.
    const std::string_view workbook = path_part_after(url, "/workbook/");
    return first_id("sigma", {{"workbook", workbook.substr(workbook.rfind('-') + 1)}});
}

/// A comment or a query tag: a JSON object, perhaps with some words around it.
Attribution from_note(std::string_view note) {
    const std::size_t open = note.find('{');
    const std::size_t close = note.rfind('}');
    if (note.size() > longest_note || close == std::string_view::npos || open > close) {
        return {};
    }
    const std::string_view words = note.substr(0, open);
    const json::Document document(note.substr(open, close - open + 1));
    const json::Value tag = document.root();
    if (tag.first("app").string() == "dbt" || tag.first("dbt_version").exists() ||
        tag.first("dbt_snowflake_query_tags_version").exists()) {
        return from_dbt(tag.first("node_id").shown());
    }
    if (tag.first("client").string() == "Metabase") {
        return first_id("metabase", {{"dashboard", tag.first("dashboardId").shown()},
                                     {"card", tag.first("cardId").shown()}});
    }
    if (tag.first("tableau-query-origins").exists() || tag.first("workbook-luid").exists()) {
        // The origins may be an object, or a string that holds one.
        const json::Document origins(tag.first("tableau-query-origins").shown());
        const json::Value ids = tag.first("workbook-luid").exists() ? tag : origins.root();
        return first_id("tableau", {{"dashboard", ids.first("dashboard-luid").shown()},
                                    {"workbook", ids.first("workbook-luid").shown()}});
    }
    if (contains(words, "Looker Query Context") || tag.first("history_slug").exists()) {
        return first_id("looker", {{"dashboard", tag.first("dashboard_id").shown()}});
    }
    if (contains(words, "Sigma Σ") || contains(tag.first("sourceUrl").string(), "sigmacomputing.com/")) {
        return from_sigma(tag.first("sourceUrl").string());
    }
    if (contains(words, "Hex query metadata")) {
        return first_id("hex", {{"project", tag.first("project_id").shown()}});
    }
    const std::string_view url = tag.first("url").string();
    if (contains(url, "modeanalytics.com/") || contains(url, ".mode.com/")) {
        return first_id("mode", {{"report", path_part_after(url, "/reports/")}});
    }
    return {tag.first("PowerQuery").exists() ? "powerbi" : ""};
}

std::string_view tool_of_application(std::string_view application) {
    constexpr std::pair<std::string_view, std::string_view> marks[] = {
        {"looker", "looker"},    {"tableau", "tableau"},      {"metabase", "metabase"},
        {"sigma", "sigma"},      {"superset", "superset"},    {"powerbi", "powerbi"},
        {"power bi", "powerbi"}, {"mashupengine", "powerbi"}, {"power_bi", "powerbi"},
    };
    const std::string name = to_lower(application.substr(0, longest_id));
    if (name.starts_with("dbt")) {
        return "dbt";
    }
    for (const auto& [mark, tool] : marks) {
        if (contains(name, mark)) {
            return tool;
        }
    }
    return {};
}

}  // namespace

std::string Attribution::label() const {
    if (id.empty()) {
        return tool;
    }
    return tool == "dbt" ? tool + " " + id : tool + " " + kind + " " + id;
}

Attribution attribute(std::span<const std::string_view> comments, std::string_view query_tag,
                      std::string_view application) {
    Attribution best;
    const auto consider = [&](std::string_view note) {
        if (!best.id.empty()) {
            return;
        }
        if (Attribution found = from_note(note); best.tool.empty() || !found.id.empty()) {
            best = std::move(found);
        }
    };
    for (std::size_t i = comments.size(); i-- > 0;) {
        if (i < comments_at_each_end || comments.size() - i <= comments_at_each_end) {
            consider(comments[i]);
        }
    }
    consider(query_tag);
    if (best.tool.empty()) {
        best.tool = tool_of_application(application);
    }
    return best;
}

}  // namespace firn::advisor
