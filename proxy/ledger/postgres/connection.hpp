// A ledger in PostgreSQL, which several replicas can share.
#pragma once

#include <memory>

#include "proxy/ledger/sql/database.hpp"

namespace firn::proxy::ledger::postgres {

/// The URL without its user, password and options. Throws if libpq cannot read it, and quotes none of it.
std::string name_of(const std::string& url);

/// No call waits more than a few seconds for a server that is silent.
std::unique_ptr<Database> connect(const std::string& url);

std::unique_ptr<DecisionTable> decision_table(Database& database);

}  // namespace firn::proxy::ledger::postgres
