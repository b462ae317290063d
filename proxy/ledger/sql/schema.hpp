// The ledger's tables, as numbered migrations.
#pragma once

#include <span>
#include <stdexcept>

#include "proxy/ledger/sql/database.hpp"

namespace firn::proxy::ledger {

/// The Nth takes a ledger from version N - 1 to N.
using Migrations = std::span<const char* const>;

Migrations all_migrations();

/// Applies those that are missing, all or none. Several processes may call it at once.
/// Throws, and changes nothing, if the ledger is of a later version.
void migrate(Database& database, Migrations migrations);
/// Throws unless the ledger is of exactly the version that `migrations` lead to.
void require_current(Database& database, Migrations migrations);

std::runtime_error no_ledger_in(const std::string& place);

}  // namespace firn::proxy::ledger
