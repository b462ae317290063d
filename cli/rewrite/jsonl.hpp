#pragma once

#include <firn/rewriter.hpp>
#include <iosfwd>

namespace firn::cli {

/// Answers each {"id", "sql"} line with one line, in order. A line that is no such object is answered
/// `unparsed`.
void rewrite_json_lines(std::istream& input, std::ostream& output, const Options& options, bool with_notes);

}  // namespace firn::cli
