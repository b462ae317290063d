// What the gateway hands over with a statement, for when its outcome is known.
#pragma once

#include <memory>

#include "proxy/ledger/verdicts.hpp"
#include "proxy/policy/policy.hpp"
#include "proxy/shadow/effects.hpp"

namespace firn::proxy::shadow {

using Text = std::shared_ptr<const std::string>;

struct Candidate {
    ledger::Subject subject;
    Text baseline;  ///< What is sent without it: the client's text, or a rewrite that is in force.
    Text text;
    bool is_sent = false;
    /// False for an enforced rewrite, which is only credited with what earlier trials measured, unless it
    /// builds on a mismatch.
    bool is_on_trial = true;
};

struct Watch {
    std::shared_ptr<const policy::Policy> policy;  ///< May be null if there is nothing to try.
    std::vector<Candidate> candidates;
    /// The text that is sent. Null if the statement may not be tried on another size of warehouse.
    Text text_for_hints;
    std::string shape_for_hints;
    std::optional<std::string> binds;
    snowflake::Parameters parameters;
    snowflake::Temporaries temporaries;
    std::shared_ptr<const Effects> effects;  ///< May be null.
    bool schema_is_unsure = false;           ///< The names in `effects` may have been completed wrongly.
    std::size_t bytes = 0;                   ///< Roughly, of all that it keeps alive.

    /// Of one that has `effects`.
    const std::vector<ObjectName>& redefined() const {
        return schema_is_unsure ? effects->redefined_in_any_schema : effects->redefined;
    }
};

}  // namespace firn::proxy::shadow
