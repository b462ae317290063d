#pragma once

#include <cstdint>
#include <string>

namespace firn::proxy::ledger {

/// Names a change, so that it is made once however often it is tried. A writer numbers its changes from 1,
/// and tries each until it succeeds before it goes on to the next. Without a writer, nothing is checked.
struct Stamp {
    std::string writer;
    std::int64_t number = 1;
};

}  // namespace firn::proxy::ledger
