#include "rewriter/driver/driver.hpp"

#include <algorithm>
#include <memory>

#include "rewriter/driver/verify.hpp"
#include "rewriter/sql/limits.hpp"
#include "rewriter/sql/shape.hpp"

namespace firn::driver {
namespace {

using namespace sql;

constexpr Reason restricted_statement{
    "restricted_statement",
    "materialized views, dynamic tables and recursive views accept only some "
    "forms of a query, so firn leaves theirs alone"};
constexpr Reason reads_own_text{"reads_own_text", "CURRENT_STATEMENT would return the rewrite's text"};
constexpr Reason unrecognised_syntax{"unrecognised_syntax",
                                     "firn does not know this syntax, and leaves the SELECT around it alone"};
constexpr Reason pass_limit{"pass_limit",
                            "the rules had not settled at the limit of passes, so the original stands"};
constexpr Reason out_of_time{"out_of_time", "the time budget ran out, so the original stands"};

/// Why no rule may touch any of the statement, or null.
const Reason* objection_to(const Tokens& tokens, const Wrapper& wrapper) {
    if (wrapper.restricts_query) {
        return &restricted_statement;
    }
    return tokens.has_name("CURRENT_STATEMENT") ? &reads_own_text : nullptr;
}

/// The statement as it stands after some passes.
struct Version {
    std::string text;  ///< Empty for the original, whose text the caller owns.
    std::optional<Statement> statement;
    /// For each token, where it or its nearest predecessor stood in the original. Empty for the original.
    std::vector<std::uint32_t> original_offsets;

    std::uint32_t original_offset(TokenIndex token) const {
        return original_offsets.empty() ? statement->tokens[token].begin : original_offsets[token];
    }
};

class Driver {
public:
    Driver(NameTable& names, std::span<const rewriting::Rule* const> rules, const Options& options)
        : names_(names), rules_(rules), options_(options), declines_(rules.size()) {}

    Outcome run(Tokens tokens, const Wrapper& wrapper) && {
        most_bytes_ = tokens.text.size() * limits::growth_factor + limits::growth_bytes;
        const Statement& original = current_->statement.emplace(std::move(tokens), wrapper, options_);
        outcome_.fingerprint_before = outcome_.fingerprint_after = original.fingerprint();
        outcome_.relations_before = outcome_.relations_after = relations_read(original, options_);
        outcome_.hides_relations = may_read_other_relations(original);
        for (const Error& error : original.tree.unrecognised) {
            outcome_.findings.push_back({.reason = unrecognised_syntax, .offset = error.offset()});
        }

        const Reason* objection = objection_to(original.tokens, wrapper);
        if (const Reason* stop = objection != nullptr ? objection : settle()) {
            outcome_.timed_out = stop == &out_of_time;
            outcome_.findings = {{.reason = *stop}};
            outcome_.rules.clear();
            return std::move(outcome_);
        }
        for (const std::vector<Finding>& declines : declines_) {
            outcome_.findings.insert(outcome_.findings.end(), declines.begin(), declines.end());
        }
        if (!outcome_.rules.empty()) {
            const Statement& last = *current_->statement;
            outcome_.fingerprint_after = last.fingerprint();
            outcome_.relations_after = relations_read(last, options_);
            outcome_.shape_after = shape_of(last.tokens, {0, last.tokens.size()});
            outcome_.rewritten = current_->text;
        }
        return std::move(outcome_);
    }

private:
    /// Goes round the rules until each has seen the text and left it alone. Returns why it gave up, or null.
    const Reason* settle() {
        int passes = 0;
        for (std::size_t turn = 0, idle = 0; idle < rules_.size(); ++turn) {
            if (options_.deadline && std::chrono::steady_clock::now() >= *options_.deadline) {
                return &out_of_time;
            }
            if (!run_rule(turn % rules_.size())) {
                ++idle;
            } else if (idle = 0; ++passes > limits::passes) {
                return &pass_limit;
            }
        }
        return nullptr;
    }

    /// Returns whether the text changed.
    bool run_rule(std::size_t index) {
        const rewriting::Rule& rule = *rules_[index];
        // Only a rule's last look counts: what it declined earlier may have gone since.
        std::vector<Finding>& declines = declines_[index];
        declines.clear();
        std::vector<Finding> applied;
        try {
            current_->statement->columns.reset_steps();
            rewriting::Pass pass(*current_->statement, options_, rule.name);
            rule.run(pass);
            for (const rewriting::Pass::Remark& remark : pass.remarks) {
                const Finding finding{rule.name, *remark.reason, remark.applied,
                                      current_->original_offset(remark.token)};
                (remark.applied ? applied : declines).push_back(finding);
            }
            if (pass.edits.empty()) {
                return false;
            }
            if (const Reason* difference = adopt(pass.edits.apply(most_bytes_))) {
                declines.push_back(
                    {rule.name, *difference, false, applied.empty() ? 0 : applied.front().offset});
                return false;
            }
        } catch (const Error& error) {
            declines.push_back({.rule = rule.name, .reason = {"discarded", error.what()}});
            return false;
        }
        outcome_.findings.insert(outcome_.findings.end(), applied.begin(), applied.end());
        if (std::ranges::find(outcome_.rules, rule.name) == outcome_.rules.end()) {
            outcome_.rules.push_back(rule.name);
        }
        return true;
    }

    /// Parses and binds the edited text, and makes it the current version unless it differs in meaning.
    const Reason* adopt(rewriting::Edited edited) {
        auto next = std::make_unique<Version>();
        next->text = std::move(edited.text);
        Tokens tokens = lex(next->text, names_);
        if (tokens.error) {
            throw Error(*tokens.error);
        }
        const std::vector<Wrapper> wrappers = split_statements(tokens);
        if (wrappers.size() != 1 || wrappers.front().query.empty()) {
            throw Error("the rewrite is not one query", 0);
        }
        const Statement& before = *current_->statement;
        const Origins origins = trace_origins(before.tokens, tokens, edited);
        const Statement& after = next->statement.emplace(std::move(tokens), wrappers.front(), options_);
        if (const Reason* difference = find_difference(before, after, origins)) {
            return difference;
        }
        std::uint32_t offset = 0;
        next->original_offsets.reserve(origins.size());
        for (const TokenIndex origin : origins) {
            offset = origin != no_origin ? current_->original_offset(origin) : offset;
            next->original_offsets.push_back(offset);
        }
        current_ = std::move(next);
        return nullptr;
    }

    NameTable& names_;
    std::span<const rewriting::Rule* const> rules_;
    const Options& options_;
    std::size_t most_bytes_ = 0;
    std::unique_ptr<Version> current_ = std::make_unique<Version>();
    std::vector<std::vector<Finding>> declines_;
    Outcome outcome_;
};

}  // namespace

Outcome run_rules(Tokens tokens, const Wrapper& wrapper, NameTable& names,
                  std::span<const rewriting::Rule* const> rules, const Options& options) {
    return Driver(names, rules, options).run(std::move(tokens), wrapper);
}

}  // namespace firn::driver
