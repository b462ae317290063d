#pragma once

#include <cstdint>
#include <exception>

namespace firn::sql {

/// Why a text cannot be analysed. The message is a constant, so it never holds the client's text.
class Error : public std::exception {
public:
    Error(const char* message, std::uint32_t offset) : message_(message), offset_(offset) {}

    const char* what() const noexcept override { return message_; }
    /// The byte at which the trouble shows.
    std::uint32_t offset() const { return offset_; }

private:
    const char* message_;
    std::uint32_t offset_;
};

/// Syntax that firn does not know. The bridge can contain it within one query block.
struct SyntaxError : Error {
    using Error::Error;
};

}  // namespace firn::sql
