// The planner's part of shadow mode: which rewrites are on trial, and whether one has earned its place.
#pragma once

#include "proxy/gateway/submission.hpp"
#include "proxy/shadow/shadow.hpp"

namespace firn::proxy::gateway {

/// A text that could be sent, and how to arrive at it.
struct Version {
    std::optional<ledger::Recipe> recipe;      ///< Unset if it is the one that the plan has.
    std::shared_ptr<const Analysis> analysis;  ///< Null if the rewriter gave no answer.

    bool has_rewrite() const { return analysis && analysis->has_rewrite(); }
};

/// Weighs one statement's versions, from the one with the fewest rules to the one with the most.
class Auditions {
public:
    /// `plan` has its policy and analysis.
    Auditions(shadow::Shadow& shadow, ledger::Ledger& ledger, const Plan& plan);

    /// `mode` is that of the rules which this version adds to the last one.
    void add(Version version, policy::Mode mode);

    /// No version is sent or tried.
    void call_off(const Reason& reason);

    /// The version to send. Unset for the client's text.
    const std::optional<Version>& winner() const { return winner_; }
    /// Why it is that one. Unset if no version had a rewrite.
    std::optional<Reason> reason() const { return reason_; }

    /// Null if shadow mode has no interest in how the statement ends.
    std::shared_ptr<const shadow::Watch> watch(const Submission& submission) &&;

private:
    const std::string& sent_shape() const;
    Reason judge(const ledger::Subject& subject, policy::Mode mode, bool repeats_a_mismatch);

    shadow::Shadow& shadow_;
    ledger::Ledger& ledger_;
    const Plan& plan_;
    std::vector<shadow::Candidate> candidates_;
    std::string last_key_;
    shadow::Text sent_;
    std::optional<Version> winner_;
    std::optional<Reason> reason_;
};

}  // namespace firn::proxy::gateway
