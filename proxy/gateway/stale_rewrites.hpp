// A rewrite is made for one schema's tables. A compile check or a retry can put seconds between making it and
// sending it, in which another of the client's threads can change the session.
#pragma once

#include "proxy/gateway/submission.hpp"

namespace firn::proxy::gateway {

enum class Recourse {
    none,  ///< What was decided can go out.
    send_as_written,
    /// The rewrite of a write could store other rows, and other text could run beside an earlier attempt.
    refuse,
};

/// For an attempt that is about to be sent. `never_ran` is true if no earlier one can have got through.
/// It takes the session's lock, which may be taken under a statement's but never the other way round.
Recourse recourse_for(const Submission& submission, const ledger::Decision& decision, bool never_ran);
/// The same for a rewrite that is known to be outdated.
Recourse recourse_if_outdated(const ledger::Decision& decision, bool never_ran);

/// Whether names that the statement does not qualify may now mean other objects than when it was planned.
bool may_run_in_another_schema(const Caller& caller, const ledger::Decision& decision);

/// Before DDL is sent: if so, it outdates the catalog for its names in every schema.
void mind_ddl_in_doubt(const Caller& caller, Progress& progress);
/// The same afterwards. DDL holds back no USE, which may thus have overtaken it.
void mind_overtaken_ddl(const Caller& caller, const Statement& statement);

/// Notes in `progress`, whose lock the caller holds, how the attempt that is about to be sent finds the
/// session.
void note_session(const Caller& caller, Progress& progress);

/// Whether the last attempt went to another database or schema than the first.
bool was_retried_in_another_schema(const Progress& progress);

/// Whether the client's text, sent now, might not mean what it would have meant in the last attempt.
bool has_changed_since_attempt(const Caller& caller, const Statement& statement);

}  // namespace firn::proxy::gateway
