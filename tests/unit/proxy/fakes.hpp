// Stand-ins for the proxy's surroundings, with which its logic runs on one thread and without a socket.
#pragma once

#include <filesystem>
#include <thread>

#include "proxy/base/digest.hpp"
#include "proxy/base/guarded.hpp"
#include "proxy/base/log.hpp"
#include "proxy/net/loop.hpp"
#include "proxy/net/workers.hpp"
#include "proxy/shadow/catalog_keeper.hpp"
#include "proxy/shadow/shadow.hpp"

namespace firn::proxy {

/// Runs a task that never has to wait.
template <typename Value>
Value run(Task<Value> task) {
    if (!task.await_ready()) {
        std::terminate();
    }
    return task.await_resume();
}

inline void run_on_a_loop(std::function<Task<>()> test) {
    net::Loop loop(0);
    loop.spawn(std::move(test));
    loop.drain(Clock::now() + std::chrono::minutes(1));
    loop.join();
}

/// Waits for another thread, such as the ledger's writer.
inline bool eventually(const std::function<bool()>& condition) {
    const Deadline deadline = Clock::now() + std::chrono::minutes(1);
    while (!condition() && Clock::now() < deadline) {
        std::this_thread::sleep_for(Duration(2));
    }
    return condition();
}

class InlineWorkers final : public net::Workers {
public:
    Task<bool> run(std::function<void()> job, Deadline deadline) override {
        deadlines.push_back(deadline);
        job();
        ++jobs;
        co_return !late;
    }

    bool late = false;  ///< Reports each job as having missed its deadline.
    int jobs = 0;
    std::vector<Deadline> deadlines;
};

class MemoryLog final : public Log {
public:
    void statement(const json::Object& fields) override { statements.push_back(fields.text()); }
    void event(Level, std::string_view name, const json::Object& fields) override {
        *events.lock() += std::string(name) + " " + fields.text() + "\n";
    }
    std::uint64_t losses() const override { return 0; }

    std::vector<std::string> statements;
    Guarded<std::string> events;
};

struct NoTrials final : shadow::Shadow {
    bool has_service_login() const override { return false; }
    shadow::Standing standing(const ledger::Subject&) override { return shadow::Standing::unproven; }
    void finished(const ledger::Decision&, const std::shared_ptr<const shadow::Watch>& watch,
                  std::optional<std::int64_t>) override {
        last_watch = watch;
    }
    shadow::CatalogKeeper& catalog() override { return keeper; }
    void check(const policy::PolicySet&) override {}

    MemoryLog log;
    shadow::CatalogKeeper keeper{[](const auto&, Deadline) {}, log};
    std::shared_ptr<const shadow::Watch> last_watch;
};

struct TemporaryFolder {
    const std::string path =
        (std::filesystem::temp_directory_path() / ("firn-test-" + random_uuid())).string();

    TemporaryFolder() { std::filesystem::create_directory(path); }
    ~TemporaryFolder() { std::filesystem::remove_all(path); }
};

}  // namespace firn::proxy
