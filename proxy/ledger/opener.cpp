#include "proxy/ledger/opener.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "proxy/base/guarded.hpp"
#include "proxy/base/units.hpp"

namespace firn::proxy::ledger {
namespace {

using namespace std::chrono_literals;

constexpr Duration long_wait = 900ms;
constexpr Duration rest_after_long_wait = 1500ms;

/// Holds on to a file, so that no later one can get its inode and pass for it.
class PinnedFile {
public:
    /// With O_PATH, since closing any other descriptor of the file would drop the locks that SQLite holds.
    explicit PinnedFile(std::string path)
        : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_PATH | O_CLOEXEC)) {
        if (descriptor_ < 0) {
            throw std::system_error(errno, std::generic_category(), path_);
        }
    }
    PinnedFile(const PinnedFile&) = delete;
    PinnedFile& operator=(const PinnedFile&) = delete;
    ~PinnedFile() { ::close(descriptor_); }

    bool is_at_its_path() const {
        struct stat pinned {};
        struct stat present {};
        return ::fstat(descriptor_, &pinned) == 0 && ::stat(path_.c_str(), &present) == 0 &&
               pinned.st_dev == present.st_dev && pinned.st_ino == present.st_ino;
    }

private:
    const std::string path_;
    const int descriptor_;
};

class ServerOpener {
public:
    explicit ServerOpener(Location location) : location_(std::move(location)) {}

    std::unique_ptr<Store> open() {
        // Another file would lift a pause, and could have the old one's journal written into it.
        if (has_moved()) {
            throw std::runtime_error(file_has_moved);
        }
        std::unique_ptr<Store> store = open_unless_resting();
        if (const auto file = file_.lock(); !location_.is_shared() && !file->has_value()) {
            file->emplace(location_.sqlite_file());
        }
        return store;
    }

    bool has_moved() {
        const auto access = file_.lock();
        const std::optional<PinnedFile>& file = *access;
        return file && !file->is_at_its_path();
    }

private:
    struct Failure {
        std::string cause;
        Deadline stands_until;
    };

    std::unique_ptr<Store> open_unless_resting() {
        const Deadline started = Clock::now();
        if (const Failure failure = last_failure_.copy(); started < failure.stands_until) {
            throw std::runtime_error(failure.cause);
        }
        try {
            return open_the_same_ledger();
        } catch (const std::exception& error) {
            if (Clock::now() > started + long_wait) {
                last_failure_.set({error.what(), Clock::now() + rest_after_long_wait});
            }
            throw;
        }
    }

    std::unique_ptr<Store> open_the_same_ledger() {
        // Making the tables again, in a database that has lost them, would lift a pause too.
        if (location_.is_shared() && has_opened_) {
            return location_.open(Access::existing);
        }
        std::unique_ptr<Store> store = location_.open(Access::read_write);
        has_opened_ = true;
        return store;
    }

    const Location location_;
    std::atomic<bool> has_opened_ = false;
    Guarded<Failure> last_failure_;
    Guarded<std::optional<PinnedFile>> file_;
};

}  // namespace

Opener server_opener(const Location& location) {
    if (std::error_code error;
        !location.is_shared() && !std::filesystem::create_directories(location.name(), error) && error) {
        throw std::runtime_error("cannot use " + location.name() +
                                 " as the state folder: " + error.message());
    }
    const auto opener = std::make_shared<ServerOpener>(location);
    return {[opener] { return opener->open(); }, [opener] { return opener->has_moved(); }};
}

}  // namespace firn::proxy::ledger
