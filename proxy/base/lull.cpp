#include "proxy/base/lull.hpp"

#include <condition_variable>
#include <mutex>

namespace firn::proxy {
namespace {

// One for the process, as its cores are. A lull that is missed, or imagined, only shifts some work in time.
std::condition_variable lull;
std::mutex lull_mutex;

}  // namespace

void announce_lull() {
    lull.notify_all();
}

void await_lull() {
    std::unique_lock lock(lull_mutex);
    lull.wait_for(lock, std::chrono::milliseconds(5));
}

}  // namespace firn::proxy
