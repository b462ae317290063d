// The one content encoding that firn reads and writes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct z_stream_s;

namespace firn::proxy::net {

/// The same text always gives the same bytes.
std::string gzip(std::string_view text);

/// Unset unless `bytes` are one whole gzip stream, of at most `limit` bytes of text.
std::optional<std::string> gunzip(std::string_view bytes, std::size_t limit);

/// Inflates a stream piece by piece, in constant memory.
class Gunzip {
public:
    Gunzip();
    ~Gunzip();

    /// Hands what `bytes` inflate to to `sink`. False if they are not gzip, or once `sink` returns false.
    bool feed(std::string_view bytes, const std::function<bool(std::string_view)>& sink);
    bool finished() const { return finished_; }

private:
    std::unique_ptr<z_stream_s> stream_;
    bool finished_ = false;
};

}  // namespace firn::proxy::net
