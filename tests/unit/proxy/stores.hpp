// An empty ledger of either kind for each test. PostgreSQL is a real server, started on first use.
#pragma once

#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "proxy/ledger/location.hpp"
#include "proxy/ledger/sql/database.hpp"
#include "tests/unit/proxy/fakes.hpp"

namespace firn::proxy::ledger {

class PostgresServer {
public:
    static PostgresServer& shared() {
        static PostgresServer server;
        return server;
    }

    ~PostgresServer() {
        ::kill(process_, SIGQUIT);
        ::waitpid(process_, nullptr, 0);
    }

    /// Its URL. A schema is much quicker to make than a database.
    std::string new_schema() {
        const std::string name = "test_" + std::to_string(++schemas_);
        Location(url_).connect(Access::read_write)->script("CREATE SCHEMA " + name);
        return url_ + "&options=-csearch_path%3D" + name;
    }

private:
    PostgresServer() {
        std::string program = "tests/harness/run-postgres";
        std::string folder = folder_.path;
        const std::array<char*, 3> arguments = {program.data(), folder.data(), nullptr};
        if (::posix_spawn(&process_, program.c_str(), nullptr, nullptr, arguments.data(), environ) != 0) {
            throw std::runtime_error("cannot run " + program + ": run the tests from the project's root");
        }
        if (!eventually([this] { return answers(); })) {
            throw std::runtime_error("PostgreSQL did not start: see " + folder + "/log");
        }
    }

    bool answers() const {
        try {
            return Location(url_).connect(Access::read_only) != nullptr;
        } catch (const std::runtime_error&) {
            return false;
        }
    }

    TemporaryFolder folder_;
    const std::string url_ =
        "postgresql://firn:open-sesame@/postgres?connect_timeout=30&host=" + folder_.path;
    pid_t process_ = 0;
    int schemas_ = 0;
};

/// Its parameter is the kind of store.
class WithEachStore : public testing::TestWithParam<std::string> {
protected:
    static Location new_location(const TemporaryFolder& for_sqlite) {
        return Location(GetParam() == "sqlite" ? for_sqlite.path : PostgresServer::shared().new_schema());
    }

    std::unique_ptr<Store> open() const { return location.open(Access::read_write); }
    std::unique_ptr<Database> connect() const { return location.connect(Access::read_write); }

    TemporaryFolder folder;
    const Location location = new_location(folder);
};

#define FIRN_FOR_EACH_STORE(suite)                                                \
    INSTANTIATE_TEST_SUITE_P(Store, suite, testing::Values("sqlite", "postgres"), \
                             [](const auto& kind) { return kind.param; })

/// Runs `work` on several threads at once.
inline void race(int threads, const std::function<void(int)>& work) {
    std::vector<std::jthread> running;
    for (int index = 0; index < threads; ++index) {
        running.emplace_back([&work, index] { EXPECT_NO_THROW(work(index)); });
    }
}

}  // namespace firn::proxy::ledger
