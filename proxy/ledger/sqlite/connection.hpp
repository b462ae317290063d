// A ledger in one SQLite file.
#pragma once

#include <memory>

#include "proxy/ledger/sql/database.hpp"

namespace firn::proxy::ledger::sqlite {

/// Creates the file if it is `writable`.
std::unique_ptr<Database> connect(std::string path, bool writable);

std::unique_ptr<DecisionTable> decision_table(Database& database);

}  // namespace firn::proxy::ledger::sqlite
