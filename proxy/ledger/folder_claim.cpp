#include "proxy/ledger/folder_claim.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

namespace firn::proxy::ledger {

FolderClaim::FolderClaim(const Location& location) {
    if (location.is_shared()) {
        return;
    }
    // Not the file: closing any descriptor of it would drop the locks that SQLite holds.
    descriptor_ = ::open(location.name().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    try_again();
}

void FolderClaim::try_again() {
    is_held_by_another_ =
        descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

FolderClaim::~FolderClaim() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

}  // namespace firn::proxy::ledger
