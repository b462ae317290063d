// Lets a proxy find out that another one serves from its SQLite ledger. Neither would hear what the other
// learns of a session, so a client that reached both could be judged by an old role or schema.
#pragma once

#include "proxy/ledger/location.hpp"

namespace firn::proxy::ledger {

/// Lasts until it is destroyed or the process ends. PostgreSQL is meant to be shared, and is never claimed.
class FolderClaim {
public:
    explicit FolderClaim(const Location& location);
    FolderClaim(const FolderClaim&) = delete;
    FolderClaim& operator=(const FolderClaim&) = delete;
    ~FolderClaim();

    /// Takes the folder over if the other proxy has gone.
    void try_again();
    bool is_held_by_another() const { return is_held_by_another_; }

private:
    int descriptor_ = -1;
    bool is_held_by_another_ = false;
};

}  // namespace firn::proxy::ledger
