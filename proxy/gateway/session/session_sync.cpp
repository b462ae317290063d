#include "proxy/gateway/session/session_sync.hpp"

#include "proxy/snowflake/login.hpp"

namespace firn::proxy::gateway {
namespace {

using Number = std::optional<std::int64_t>;

/// Version 5 of Python's driver gives every statement the number 1, so only after a 0 does that count.
bool tells_how_many_came_before(const OpenSession& open, Number number) {
    return number && (*number != 1 || open.sync.last_number == 0);
}

/// A doubt may have been settled by a poll at another replica. Until the first read nothing is assumed, since
/// JDBC numbers from 0 and the others from 1.
bool needs_no_read(const OpenSession& open, Number number) {
    return tells_how_many_came_before(open, number) && open.sync.has_read &&
           open.sync.known.complete_to() == *number - 1 && !open.session.context_in_doubt &&
           open.session.awaited_retries.empty();
}

bool knows_all_before(const SharedSession& shared, Number number) {
    return !number || shared->lock()->sync.known.complete_to() >= *number - 1;
}

}  // namespace

Task<> SessionSync::catch_up(Submission& submission) {
    Caller& caller = submission.caller;
    View& view = caller.view;
    const snowflake::StatementRequest& request = submission.request;
    view.number = request.sequence_id;
    view.was_read = !needs_no_read(*caller.shared->lock(), view.number);
    if (view.was_read) {
        view.is_current = co_await read_up_to(submission, view.number);
    }
    const auto open = caller.shared->lock();
    caller.session = open->session;
    request.set_own_parameters(caller.session);
    view.is_current = view.is_current && !open->sync.contested;
    const bool repeats_a_number = view.number && *view.number <= open->sync.known.complete_to();
    caller.lately_inherited |= repeats_a_number && open->sync.was_elsewhere;
    if (repeats_a_number && !tells_how_many_came_before(*open, view.number)) {
        view.number.reset();
    }
    view.saw_previous = view.number && open->sync.last_number == *view.number - 1;
    view.was_elsewhere = !view.number || open->sync.was_elsewhere;
}

Task<bool> SessionSync::read_up_to(const Submission& submission, Number number) {
    const SharedSession& shared = submission.caller.shared;
    const std::string token = snowflake::token_of(submission.http);
    const Deadline last_read = shared->lock()->sync.read_at;
    bool read = co_await sessions_.refresh(shared, token);
    const bool is_new_gap = !knows_all_before(shared, number) && !shared->lock()->sync.known.has_gap();
    if (read && is_new_gap) {
        co_await ledger_.wait_for_other_writers();
        read = co_await sessions_.refresh(shared, token);
    }
    // Without numbers, nothing shows whether a USE went to a replica that could not record it.
    const bool is_counted = tells_how_many_came_before(*shared->lock(), number);
    if (read && !is_counted && ledger_.has_failed_since(last_read)) {
        sessions_.change(shared, [](snowflake::Session& session) {
            if (!session.context_in_doubt) {
                session.context_in_doubt = true;
                session.doubt_is_from_outage = true;
            }
        });
    }
    co_return read&& knows_all_before(shared, number);
}

void SessionSync::count(const Submission& submission) {
    const Caller& caller = submission.caller;
    if (!caller.view.number) {
        return;
    }
    const auto open = caller.shared->lock();
    open->sync.last_number = caller.view.number;
    open->sync.known.add(*caller.view.number);
    if (!open->sync.contested) {
        ledger_.save_sequence(open->session.id, open->sync.known.complete_to());
    }
}

Task<> SessionSync::read_again(Submission& submission) {
    Caller& caller = submission.caller;
    const std::string token = snowflake::token_of(submission.http);
    const bool was_read = co_await sessions_.refresh(caller.shared, token);
    caller.view.is_current = caller.view.is_current && was_read;
}

Task<> SessionSync::before_sending(const Submission& submission, const Statement& statement) {
    const Caller& caller = submission.caller;
    // A session that has just come from another replica is likely to go to one again.
    bool must_write = caller.view.number && caller.view.was_read;
    {
        // A write's retry must be sent the same text, whichever replica plans it.
        const auto progress = statement->lock();
        const ledger::Decision& decision = progress->decision;
        must_write |= !decision.rules.empty() && decision.kind != to_string(StatementKind::query);
    }
    if (must_write || caller.shared->lock()->sync.has_unwritten_change()) {
        co_await sessions_.publish(caller.shared);
    }
}

Task<> SessionSync::before_answering(const Caller& caller, snowflake::Reply::State state) {
    if (!caller.shared) {
        return Task<>::done();
    }
    const bool may_be_polled_elsewhere = applies_to(caller) && state == snowflake::Reply::State::running;
    const bool must_write = may_be_polled_elsewhere || caller.shared->lock()->sync.has_unwritten_change();
    return must_write ? publish(caller) : Task<>::done();
}

Task<> SessionSync::publish(const Caller& caller) {
    co_await sessions_.publish(caller.shared);
}

}  // namespace firn::proxy::gateway
