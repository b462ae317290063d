#include "proxy/snowflake/query_id_scanner.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/base/text.hpp"

namespace firn::proxy::snowflake {
namespace {

/// Room for the key, the id and the white space between them.
constexpr std::size_t longest_member = 160;

/// The id in `: "id"`, or nothing.
std::string_view id_after_key(std::string_view text) {
    const std::size_t open = text.find('"');
    const std::size_t close = text.find('"', open + 1);
    if (close == std::string_view::npos || trim(text.substr(0, open)) != ":") {
        return {};
    }
    const std::string_view id = text.substr(open + 1, close - open - 1);
    return is_plain_id(id) ? id : std::string_view();
}

}  // namespace

QueryIdScanner::QueryIdScanner(Api api, bool gzipped)
    : key_(api == Api::driver ? R"("queryId")" : R"("statementHandle")") {
    if (gzipped) {
        gunzip_.emplace();
    }
}

void QueryIdScanner::feed(std::string_view bytes) {
    if (!done_) {
        done_ = gunzip_ ? !gunzip_->feed(bytes, [this](std::string_view text) { return scan(text); })
                        : !scan(bytes);
    }
}

/// Returns whether to go on. A row cannot pass for the key: rows hold only strings, whose quotes are escaped.
bool QueryIdScanner::scan(std::string_view text) {
    window_ += text;
    for (std::size_t at = window_.find(key_); at != std::string::npos; at = window_.find(key_, at + 1)) {
        query_id_ = id_after_key(std::string_view(window_).substr(at + key_.size(), longest_member));
        if (!query_id_.empty()) {
            return false;
        }
    }
    window_.erase(0, window_.size() - std::min(window_.size(), longest_member));
    return true;
}

}  // namespace firn::proxy::snowflake
