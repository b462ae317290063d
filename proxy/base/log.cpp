#include "proxy/base/log.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>

#include "proxy/base/units.hpp"

namespace firn::proxy {
namespace {

constexpr std::array<std::string_view, 4> level_names = {"debug", "info", "warning", "error"};

/// One destination with its own queue and thread. A full queue drops its oldest line.
class Channel {
public:
    Channel(spdlog::sink_ptr sink, std::size_t queue_lines, spdlog::err_handler on_error)
        : writer_(std::make_shared<spdlog::details::thread_pool>(queue_lines, 1)),
          logger_(std::make_shared<spdlog::async_logger>("", std::move(sink), writer_,
                                                         spdlog::async_overflow_policy::overrun_oldest)) {
        logger_->set_pattern("%v");
        logger_->flush_on(spdlog::level::info);
        logger_->set_error_handler(std::move(on_error));
    }

    void write(const std::string& line) { logger_->log(spdlog::level::info, spdlog::string_view_t(line)); }
    std::uint64_t dropped() const { return writer_->overrun_counter(); }

private:
    std::shared_ptr<spdlog::details::thread_pool> writer_;
    std::shared_ptr<spdlog::async_logger> logger_;
};

spdlog::sink_ptr statement_sink(const std::string& path) {
    if (path.empty()) {
        return std::make_shared<spdlog::sinks::stdout_sink_st>();
    }
    return std::make_shared<spdlog::sinks::basic_file_sink_st>(path);
}

class QueuedLog final : public Log {
public:
    QueuedLog(const std::string& path, Level least)
        : least_(least),
          events_(std::make_shared<spdlog::sinks::stderr_sink_st>(), 1024, [](const std::string&) {}),
          statements_(statement_sink(path), 16384, [this](const std::string& cause) { failed(cause); }) {}

    void statement(const json::Object& fields) override { statements_.write(fields.text()); }

    void event(Level level, std::string_view name, const json::Object& fields) override {
        if (level < least_) {
            return;
        }
        json::Object line;
        line.string("time", format_time(unix_millis()));
        line.string("level", level_names.at(static_cast<std::size_t>(level))).string("event", name);
        events_.write(line.merge(fields).text());
    }

    std::uint64_t losses() const override { return failures_ + statements_.dropped(); }

private:
    /// Runs on the statement log's thread.
    void failed(const std::string& cause) {
        ++failures_;
        if (Clock::now() >= next_complaint_) {
            next_complaint_ = Clock::now() + std::chrono::minutes(1);
            event(Level::error, "log_write_failed", json::Object().string("cause", cause));
        }
    }

    const Level least_;
    std::atomic<std::uint64_t> failures_ = 0;
    Deadline next_complaint_;
    Channel events_;
    Channel statements_;
};

}  // namespace

Level parse_level(std::string_view name) {
    const auto* const found = std::ranges::find(level_names, name);
    if (found == level_names.end()) {
        throw std::invalid_argument("unknown log level '" + std::string(name) +
                                    "': use debug, info, warning or error");
    }
    return static_cast<Level>(found - level_names.begin());
}

std::string format_time(std::int64_t unix_millis) {
    const std::time_t seconds = unix_millis / 1000;
    std::tm utc{};
    gmtime_r(&seconds, &utc);
    return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.tm_year + 1900, utc.tm_mon + 1,
                       utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, unix_millis % 1000);
}

std::unique_ptr<Log> open_log(const std::string& path, Level least) {
    return std::make_unique<QueuedLog>(path, least);
}

}  // namespace firn::proxy
