// Lets background threads work while an I/O thread has nothing to do, and so leaves a core free.
#pragma once

namespace firn::proxy {

/// For an I/O thread that is about to sleep. It costs next to nothing if nobody waits.
void announce_lull();

/// Returns when the next lull begins. On a proxy that is idle or never idle none does, so it gives up after 5
/// ms.
void await_lull();

}  // namespace firn::proxy
