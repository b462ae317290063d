#pragma once

#include "advisor/input/rows.hpp"
#include "cli/service_login.hpp"

namespace firn::cli {

/// Runs `sql` through the service login, and hands its rows to `reader` as if they were an export's.
void fetch_rows(const ServiceLoginFlags& flags, const std::string& sql, const advisor::RowReader& reader,
                advisor::BadRows& bad_rows);

}  // namespace firn::cli
