// For the threads that write the log and the ledger, which no statement usually waits for.
#pragma once

namespace firn::proxy {

/// Asks Linux to let an I/O thread that wakes on this thread's core go first. This thread keeps its whole
/// share of the processor, which a lower priority would not. If Linux refuses, nothing changes.
/// The thread must not yield afterwards: newer kernels take the rest of its long turn away, and it starves.
void give_way_to_io_threads();

}  // namespace firn::proxy
