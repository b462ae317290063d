#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace firn::advisor {

/// The lines of a file, inflated if it is gzip, and without a byte order mark. Throws InputError.
class Lines {
public:
    static constexpr std::size_t longest = 64 << 20;

    explicit Lines(const std::string& path);

    /// With its line ending, and valid until the next call. Unset at the end.
    std::optional<std::string_view> next();
    std::uint64_t number() const { return number_; }
    double share_read() const;

private:
    bool read_more();

    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
    double file_size_ = 0;
    std::string buffer_;
    std::size_t at_ = 0;
    std::uint64_t number_ = 0;
};

}  // namespace firn::advisor
