#include "proxy/base/background.hpp"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace firn::proxy {

void give_way_to_io_threads() {
    sched_attr attributes{};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0 ||
        attributes.sched_policy != SCHED_NORMAL) {
        return;
    }
    // A batch thread interrupts nobody when it wakes. Since Linux 6.12, one that asks for long turns is also
    // interrupted by those with shorter ones.
    constexpr unsigned longest_turn_nanos = 100'000'000;
    attributes.sched_policy = SCHED_BATCH;
    attributes.sched_runtime = longest_turn_nanos;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace firn::proxy
