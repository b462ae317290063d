// Shared by the files of this folder, which alone see the rewriter's internals.
#pragma once

#include <firn/rewriter.hpp>

#include "advisor/facts/facts.hpp"
#include "rewriter/sql/tokens.hpp"

namespace firn::sql {
struct Block;
struct Statement;
}  // namespace firn::sql

namespace firn::advisor {

/// DB.SCHEMA.NAME, with the session's defaults for the parts that `path` leaves out.
std::string table_name(const std::vector<sql::Name>& path, const Options& session);

/// A query to paste, with literals masked and comments dropped. A placeholder if it is too long for a report.
std::string masked_query(const sql::Tokens& tokens, sql::Range range);

/// From the tokens alone: the verb, the target, and every table that seems to be read.
/// For a view or a function, `session` becomes its own database and schema, in which it looks for its tables.
void read_command(const sql::Tokens& tokens, Options& session, Facts& facts);

/// From the parse: the tables and columns that a query reads.
std::vector<Read> find_reads(const sql::Statement& statement, const Options& session);

/// From the parse: how one SELECT picks its rows.
void add_row_choice(const sql::Tokens& tokens, const sql::Block& block, QueryFacts& facts);

/// From the parse: what a query does with them.
QueryFacts describe_query(const sql::Statement& statement, const Options& session);

}  // namespace firn::advisor
