// JSON lines, written by a thread of their own so that a slow or full disk delays nobody.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "proxy/base/json_writer.hpp"

namespace firn::proxy {

enum class Level { debug, info, warning, error };

/// Throws std::invalid_argument for an unknown name.
Level parse_level(std::string_view name);

/// Such as 2026-03-01T09:15:02.123Z.
std::string format_time(std::int64_t unix_millis);

class Log {
public:
    virtual ~Log() = default;

    /// One line of the statement log.
    virtual void statement(const json::Object& fields) = 0;
    /// Something that happened to the proxy itself. `fields` must hold no text from a request or reply.
    virtual void event(Level level, std::string_view name, const json::Object& fields) = 0;
    /// Statement lines that were dropped from a full queue, or could not be written.
    virtual std::uint64_t losses() const = 0;
};

/// Statements are appended to `path`, or go to standard output if it is empty. Events go to standard error.
std::unique_ptr<Log> open_log(const std::string& path, Level least);

}  // namespace firn::proxy
