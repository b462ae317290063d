// Runs rules on one statement until none changes it, and verifies each step.
#pragma once

#include <firn/rewriter.hpp>
#include <span>
#include <vector>

#include "rewriter/rules/rule.hpp"

namespace firn::driver {

/// A Note whose place is still a byte offset into the statement's original text.
struct Finding {
    std::string_view rule;
    Reason reason;
    bool applied = false;
    std::uint32_t offset = 0;
};

struct Outcome {
    std::optional<std::string> rewritten;
    std::vector<std::string_view> rules;
    std::vector<Finding> findings;
    bool timed_out = false;
    std::uint64_t fingerprint_before = 0;
    std::uint64_t fingerprint_after = 0;
    std::vector<std::string> relations_before;
    std::vector<std::string> relations_after;
    std::uint64_t shape_after = 0;  ///< Set only if rewritten.
    bool hides_relations = false;
};

/// `tokens` hold one statement, whose query `wrapper` marks. Throws sql::Error if that does not parse.
Outcome run_rules(sql::Tokens tokens, const sql::Wrapper& wrapper, sql::NameTable& names,
                  std::span<const rewriting::Rule* const> rules, const Options& options);

}  // namespace firn::driver
