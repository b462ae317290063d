// What --state names: a folder for an SQLite file, or a postgresql:// URL.
#pragma once

#include <filesystem>

#include "proxy/ledger/store.hpp"

namespace firn::proxy::ledger {

constexpr const char* state_help = "The folder or postgresql:// URL that firn serve was given";

enum class Access {
    read_only,
    read_write,
    existing,  ///< As `read_write`, but it creates no ledger.
};

/// Whether it is a postgresql:// URL, or any URL or connection string with a password.
bool names_a_server(std::string_view text);
/// Errs on the side of caution: some file names count too.
bool may_hold_a_password(std::string_view state);

class Location {
public:
    /// Throws std::invalid_argument for a malformed URL, or one of another kind.
    explicit Location(std::string state);

    /// For messages. It holds no password.
    const std::string& name() const { return name_; }
    /// The same, but a folder's path is absolute.
    std::string full_name() const;
    /// Whether other replicas may be serving the same sessions.
    bool is_shared() const { return is_shared_; }

    /// Only for one that is not shared.
    std::string sqlite_file() const { return state_ + "/ledger.sqlite"; }
    /// Whether `file` is the SQLite ledger or its journal, also through symbolic links.
    bool is_kept_in(const std::filesystem::path& file) const;

    /// With read_write the ledger is created and migrated as needed.
    std::unique_ptr<Store> open(Access access) const;
    /// The bare connection, whatever its schema.
    std::unique_ptr<Database> connect(Access access) const;

private:
    std::string state_;
    bool is_shared_;
    std::string name_;
};

}  // namespace firn::proxy::ledger
