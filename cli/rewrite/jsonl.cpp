#include "cli/rewrite/jsonl.hpp"

#include <simdjson.h>

#include <algorithm>
#include <istream>
#include <ostream>

#include "advisor/text/ascii.hpp"

namespace firn::cli {
namespace {

/// One input line. `id` and `sql_json` stay as they were written, to be echoed.
struct Request {
    std::string id = "null";
    std::string_view sql_json = "null";
    std::string_view sql;
    std::string fault;
};

std::string json_string(std::string_view text) {
    simdjson::internal::mini_formatter formatter;
    formatter.string(text);
    return std::string(formatter.str());
}

Request read_request(simdjson::ondemand::parser& parser, std::string& line) {
    Request request;
    if (!simdjson::validate_utf8(line)) {
        // The answer must be valid JSON, and should still carry the id.
        std::ranges::replace_if(
            line, [](unsigned char c) { return c >= 0x80; }, '?');
        request.fault = "the line is not valid UTF-8";
    }
    line.reserve(line.size() + simdjson::SIMDJSON_PADDING);
    try {
        simdjson::ondemand::document document = parser.iterate(line, line.capacity());
        for (simdjson::ondemand::field field : document.get_object()) {
            const std::string_view key = field.unescaped_key();
            simdjson::ondemand::value value = field.value();
            if (key == "id") {
                request.id = advisor::trim(simdjson::to_json_string(value));
            } else if (key == "sql" && value.type() == simdjson::ondemand::json_type::string) {
                request.sql_json = advisor::trim(value.raw_json_token());
                if (value.get_string().get(request.sql) != simdjson::SUCCESS) {
                    request.fault = "\"sql\" holds an escape that is not valid Unicode";
                }
            }
        }
        if (request.sql_json == "null") {
            request.fault = "the line has no \"sql\" string";
        }
    } catch (const simdjson::simdjson_error& error) {
        request.fault = std::string("the line is not a JSON object: ") + error.what();
    }
    return request;
}

template <typename Entries, typename ToJson>
std::string json_array(const Entries& entries, ToJson to_json) {
    std::string text = "[";
    for (const auto& entry : entries) {
        text += (text.size() == 1 ? "" : ",") + to_json(entry);
    }
    return text + "]";
}

std::string note_json(const Note& note) {
    return "{\"rule\":" + json_string(note.rule) + ",\"applied\":" + (note.applied ? "true" : "false") +
           ",\"code\":" + json_string(note.code) + ",\"message\":" + json_string(note.message) +
           ",\"line\":" + std::to_string(note.line) + ",\"column\":" + std::to_string(note.column) + "}";
}

void answer(const Request& request, const Options& options, bool with_notes, std::ostream& output) {
    const auto start = std::chrono::steady_clock::now();
    const Result result =
        request.fault.empty() ? rewrite(request.sql, options) : Result{.reason = request.fault};
    const auto micros =
        std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);

    output << "{\"id\":" << request.id << ",\"status\":" << json_string(to_string(result.status))
           << ",\"sql\":";
    if (result.status == Status::rewritten) {
        output << json_string(result.sql);
    } else {
        output << request.sql_json;
    }
    output << ",\"rules\":" << json_array(result.rules, json_string)
           << ",\"reason\":" << json_string(result.reason)
           << ",\"fingerprint_before\":" << json_string(result.fingerprint_before)
           << ",\"fingerprint_after\":" << json_string(result.fingerprint_after)
           << ",\"shape\":" << json_string(result.shape) << ",\"micros\":" << micros.count();
    if (with_notes) {
        output << ",\"notes\":" << json_array(result.notes, note_json) << ",\"relations_no_longer_read\":"
               << json_array(result.relations_no_longer_read, json_string);
    }
    output << "}\n";
}

}  // namespace

void rewrite_json_lines(std::istream& input, std::ostream& output, const Options& options, bool with_notes) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    simdjson::ondemand::parser parser;
    for (std::string line; std::getline(input, line);) {
        line.erase(0, line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
        if (!advisor::trim(line).empty()) {
            answer(read_request(parser, line), options, with_notes, output);
        }
        // A program that waits for each answer must get it, but a batch should not pay for a write a line.
        if (input.rdbuf()->in_avail() <= 0) {
            output.flush();
        }
    }
}

}  // namespace firn::cli
