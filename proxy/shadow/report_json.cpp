#include "proxy/base/log.hpp"
#include "proxy/base/text.hpp"
#include "proxy/shadow/report.hpp"

namespace firn::proxy::shadow {
namespace {

using namespace advisor::savings;

json::Object fields_of(const Figures& figures) {
    json::Object fields;
    fields.integer("runs", figures.runs).integer("applied", figures.applied);
    fields.number("credits_saved", figures.saved).number("credits_spent", figures.spent);
    return fields.number("credits_net", figures.net()).number("credits_forgone", figures.forgone);
}

json::Object fields_of(const Cost& cost) {
    json::Object fields;
    fields.integer("execution_ms", cost.execution_ms).integer("bytes_scanned", cost.bytes_scanned);
    return fields.integer("bytes_spilled", cost.bytes_spilled);
}

json::Object fields_of(const Group& group) {
    return json::Object().string("name", group.name).merge(fields_of(group.figures));
}

json::Object fields_of(const Decline& decline) {
    json::Object fields;
    fields.string("by", decline.by).string("code", decline.code).string("explanation", decline.explanation);
    return fields.integer("count", decline.count);
}

template <typename Item>
std::string list_of(const std::vector<Item>& items) {
    std::vector<std::string> texts;
    texts.reserve(items.size());
    for (const Item& item : items) {
        texts.push_back(fields_of(item).text());
    }
    return "[" + join(texts, ",\n") + "]";
}

}  // namespace

json::Object shape_fields(const Shape& shape) {
    json::Object ratio;
    if (shape.ratio) {
        ratio.number("estimate", shape.ratio->estimate)
            .number("low", shape.ratio->low)
            .number("high", shape.ratio->high);
    }
    json::Object fields;
    fields.string("key", shape.key).string("team", shape.team).string("database", shape.database);
    fields.string("schema", shape.schema).string("shape", shape.shape).string("change", shape.change);
    fields.string("verdict", shape.verdict)
        .string("override", shape.by_operator)
        .string("reason", shape.reason);
    fields.integer("suspended_until", shape.suspended_until);
    fields.integer("trials", shape.trials).strings("trial_query_ids", shape.trial_query_ids);
    fields.raw("ratio", shape.ratio ? ratio.text() : "null");
    fields.raw("before", fields_of(shape.before).text()).raw("after", fields_of(shape.after).text());
    return fields.string("diff", shape.diff);
}

std::string json_before_shapes(const Savings& savings) {
    json::Object total = fields_of(savings.total);
    total.number("dollars_net", savings.total.net() * savings.credit_price);
    json::Object fields;
    fields.string("time", format_time(savings.made_at)).number("credit_price", savings.credit_price);
    fields.integer("statements", savings.statements).integer("rewritten", savings.rewritten);
    fields.raw("total", total.text()).raw("days", list_of(savings.days)).raw("teams", list_of(savings.teams));
    fields.raw("sources", list_of(savings.sources)).raw("rules", list_of(savings.rules));
    std::string text = fields.raw("shapes", "[").text();
    text.pop_back();  // The object goes on.
    return text;
}

std::string json_of(const Shape& shape) {
    return shape_fields(shape).string("source", shape.source).merge(fields_of(shape.figures)).text();
}

std::string json_after_shapes(const Savings& savings) {
    return R"(],"declines":)" + list_of(savings.declines) + "}\n";
}

}  // namespace firn::proxy::shadow
