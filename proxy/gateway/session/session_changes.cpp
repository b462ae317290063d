#include "proxy/gateway/session/session_changes.hpp"

#include "proxy/base/text.hpp"
#include "proxy/gateway/plan/objections.hpp"
#include "proxy/net/loop.hpp"
#include "proxy/snowflake/query_figures.hpp"
#include "proxy/snowflake/query_tag.hpp"
#include "proxy/snowflake/statement_words.hpp"

namespace firn::proxy::gateway {
namespace {

using snowflake::Answer;
using snowflake::PendingChange;
using snowflake::Session;
using State = snowflake::Reply::State;

constexpr std::size_t most_pending = 64;
constexpr std::chrono::milliseconds shortest_pause{100};
constexpr std::chrono::milliseconds longest_pause{60'000};
constexpr std::chrono::seconds inquiry_timeout{10};

/// Returns false if the statement is pending already, or there are too many to follow.
bool begin_change(OpenSession& open, const std::string& key, bool has_ended_before) {
    std::vector<PendingChange>& pending = open.session.pending_changes;
    open.session.context_in_doubt = true;
    open.session.doubt_is_from_outage = false;
    std::erase(open.session.awaited_retries, key);
    if (std::ranges::find(pending, key, &PendingChange::key) != pending.end()) {
        return false;
    }
    ++open.disturbances;
    if (pending.size() >= most_pending) {
        pending.assign(1, PendingChange());  // It is no statement's, so it never ends.
        return false;
    }
    for (PendingChange& other : pending) {
        other.is_alone = false;
    }
    // A retry of one that has ended may be answered with the old reply.
    pending.push_back({key, "", pending.empty() && !has_ended_before});
    return true;
}

void end_change(Session& session, const std::string& key) {
    std::erase_if(session.pending_changes, [&](const PendingChange& change) { return change.key == key; });
}

/// For a pending statement that was refused. Its driver may send it again, through any replica.
void await_retry(Session& session, const std::string& key) {
    end_change(session, key);
    if (session.awaited_retries.size() >= most_pending) {
        session.awaited_retries.assign(1, "");  // It is no statement's, so it never comes.
    }
    session.awaited_retries.push_back(key);
}

void note_end(const SharedSession& shared, const std::string& query_id) {
    const auto open = shared->lock();
    if (!contains(open->inquiries.ended, query_id)) {
        open->inquiries.ended.push_back(query_id);
        open->inquiries.pause = {};
    }
}

/// The default parameters, but for those that the statement may set.
snowflake::Parameters worst_case(const snowflake::StatementRequest& request, bool may_change_session) {
    snowflake::Parameters worst;
    worst.before_statement(request.sql_that_alters());
    if (!request.readable) {
        // These two bear on a result. The others would stop all rewriting or routing for the session.
        worst.quoted_identifiers_ignore_case = true;
        worst.search_path = true;
    }
    if (!request.readable ||
        (may_change_session && snowflake::may_set_query_tag(request.sql_that_alters()))) {
        worst.query_tag.reset();
    }
    return worst;
}

/// Whether the answer shows that the statement will do nothing more.
bool is_over(const Answer& answer) {
    switch (answer.reply.state) {
        case State::running:
        case State::no_verdict:
            return false;
        case State::unreadable:
            return answer.http.body.bytes.size() >= snowflake::max_reply_bytes;  // Too large for "running".
        default:
            return true;
    }
}

/// Notes what the answer tells of the caller's pending change. Returns that change as it was, if it has one.
std::optional<PendingChange> follow_change(Session& session, const Caller& caller, const Answer& answer) {
    const auto own = std::ranges::find(session.pending_changes, caller.change_key, &PendingChange::key);
    if (own == session.pending_changes.end() || caller.change_key.empty()) {
        return std::nullopt;
    }
    PendingChange found = *own;
    // After a refusal of a later attempt, an earlier one may still run.
    if (answer.was_turned_away() && caller.began_change) {
        await_retry(session, caller.change_key);
    } else if (is_over(answer)) {
        session.pending_changes.erase(own);
    } else if (!answer.reply.query_id.empty()) {
        own->query_id = answer.reply.query_id;
    }
    return found;
}

}  // namespace

Task<> SessionChanges::expect(Submission& submission, const Statement& statement) {
    Caller& caller = submission.caller;
    if (!caller.shared) {
        return Task<>::done();
    }
    if (!caller.session.pending_changes.empty()) {
        drop_ended(caller.shared);
    }
    bool has_ended_before = false;
    {
        const auto progress = statement->lock();
        caller.is_first_attempt = !progress->decided && !submission.request.says_it_is_a_retry;
        // A retry that cannot be read is known all the same, if its first attempt was rewritten.
        if (!submission.request.may_need_search() || progress->decision.action == ledger::Action::rewritten) {
            return Task<>::done();
        }
        caller.change_key = progress->decision.key;
        has_ended_before = progress->decision.outcome != ledger::Outcome::pending;
    }
    return assume_the_worst(submission, has_ended_before);
}

Task<> SessionChanges::assume_the_worst(Submission& submission, bool has_ended_before) {
    Caller& caller = submission.caller;
    const snowflake::StatementRequest& request = submission.request;
    snowflake::Parameters worst;
    bool may_change_names = false;
    const std::function<void()> search = [&] {
        caller.view.may_change_session = request.may_change_context_unseen();
        may_change_names = caller.view.may_change_session &&
                           (!request.readable || snowflake::has_words_that_change_names(request.sql));
        worst = worst_case(request, caller.view.may_change_session);
        // Two ALTERs of one parameter can overtake each other as two USEs can.
        caller.view.may_change_session |=
            worst.has_a_flag() && !request.describe_only && snowflake::is_command_or_script(request.sql);
    };
    co_await channel_.work_on(request.sql, search);
    caller.may_outdate_rewrites = may_change_names || rule_out_some_rewrite(worst);
    mark_session(caller, worst, has_ended_before);
}

void SessionChanges::mark_session(Caller& caller, const snowflake::Parameters& worst, bool has_ended_before) {
    const SharedSession shared = caller.shared;
    const auto open = shared->lock();
    if (open->successor) {
        caller.shared = open->successor;
        return mark_session(caller, worst, has_ended_before);
    }
    const Session before = open->session;
    open->session.parameters.take_change({}, worst);
    if (caller.view.may_change_session) {
        caller.began_change = begin_change(*open, caller.change_key, has_ended_before);
    }
    sessions_.save_if_changed(*open, before);
}

void SessionChanges::expect_temporaries(const Caller& caller, const shadow::Effects& effects) {
    if (effects.temporary.empty() && effects.renamed.empty()) {
        return;
    }
    sessions_.change(caller.shared, [&](Session& session) {
        for (const std::string& name : effects.temporary) {
            session.temporaries.add(name);
        }
        for (const auto& [from, to] : effects.renamed) {
            if (from.empty() ? !session.temporaries.empty() : session.temporaries.may_include(from)) {
                session.temporaries.add(to);
            }
        }
    });
}

void SessionChanges::withdraw(const Caller& caller, Retry retry) {
    if (!caller.began_change) {
        return;
    }
    const auto forget = retry == Retry::may_come ? await_retry : end_change;
    sessions_.change(caller.shared, [&](Session& session) { forget(session, caller.change_key); });
    const SharedSession heir = caller.shared->lock()->successor;
    sessions_.change(heir, [&](Session& session) { forget(session, caller.change_key); });
}

Task<Answer> SessionChanges::ask(const Caller& caller, net::Request& http, std::string_view sql) {
    Report report;
    if (caller.shared) {
        const auto open = caller.shared->lock();
        report.before = open->session;
        report.disturbances_before = open->disturbances;
    }
    if (caller.context_at_submission) {
        report.before.context = *caller.context_at_submission;
    }
    report.after = report.before;
    report.after.context_in_doubt = true;  // Unless the reply gives the context.
    Answer answer = co_await channel_.ask(http, caller.api, report.after);
    if (answer.reply.state == State::succeeded) {
        report.after.parameters.keep_flags_not_altered_by(sql, report.before.parameters);
        report.after.parameters.after_statement(sql);
    }
    if (caller.shared) {
        take_in(caller, report, answer);
    }
    co_return std::move(answer);
}

void SessionChanges::take_in(const Caller& caller, Report& report, const Answer& answer) {
    const Session& before = report.before;
    Session& after = report.after;
    const auto open = caller.shared->lock();
    if (open->successor) {
        // The report is of the placeholder, which had no user or role. The doubt stays for a later reply.
        sessions_.change(open->successor, [&](Session& heir) { follow_change(heir, caller, answer); });
        return;
    }
    const State state = answer.reply.state;
    if ((state == State::failed || state == State::did_not_compile) && !caller.change_key.empty()) {
        std::erase(open->warehouse_choices, caller.change_key);
    }
    Session& session = open->session;
    const bool has_other_context = after.context != before.context;
    if (!session.context_in_doubt && !has_other_context && after.parameters == before.parameters) {
        return;
    }
    const Session found = session;

    const bool is_undisturbed = caller.is_first_attempt && before.pending_changes.empty() &&
                                open->disturbances == report.disturbances_before;
    const std::optional<PendingChange> own = follow_change(session, caller, answer);
    const bool is_last_word = own ? own->is_alone : is_undisturbed;
    if (!is_last_word) {
        // Its context is still the best guess, for the log and for routing. Its tag could choose a policy.
        session.context_in_doubt |= has_other_context && after.context != session.context;
        after.parameters.query_tag = before.parameters.query_tag;
        after.parameters.keep_flags_not_altered_by("", before.parameters);
        after.parameters.last_report = 0;
    } else if (session.context_in_doubt && !after.context_in_doubt) {
        session.context = after.context;
        session.context_in_doubt = false;
        session.doubt_is_from_outage = false;
    }
    session.take_change(before, after);
    sessions_.save_if_changed(*open, found);
}

void SessionChanges::inquire(const Submission& submission) {
    const SharedSession& shared = submission.caller.shared;
    std::vector<std::string> query_ids;
    {
        const auto open = shared->lock();
        for (const PendingChange& change : open->session.pending_changes) {
            if (!change.query_id.empty()) {
                query_ids.push_back(change.query_id);
            }
        }
        if (query_ids.empty() || Clock::now() < open->inquiries.not_before) {
            return;
        }
        open->inquiries.not_before = Deadline::max();
    }
    const std::string authorization(submission.http.headers.get("Authorization"));
    net::Loop::current().spawn([this, shared, query_ids, authorization] {
        return follow_to_their_end(shared, query_ids, authorization);
    });
}

Task<> SessionChanges::follow_to_their_end(SharedSession shared, std::vector<std::string> query_ids,
                                           std::string authorization) {
    for (const std::string& query_id : query_ids) {
        net::Request request = snowflake::query_figures_request(query_id, authorization);
        request.timeout = inquiry_timeout;
        try {
            const std::function<void()> on_end = [&] { note_end(shared, query_id); };
            co_await ask_for_status(request, on_end);
        } catch (const std::exception&) {
            break;  // A later statement asks again.
        }
    }
    const auto open = shared->lock();
    Inquiries& inquiries = open->inquiries;
    inquiries.pause = std::clamp(2 * inquiries.pause, shortest_pause, longest_pause);
    inquiries.not_before = Clock::now() + inquiries.pause;
}

Task<net::Response> SessionChanges::relay_about_query(const Caller& caller, net::Request& http,
                                                      const std::string& query_id,
                                                      const std::function<void()>& on_end) {
    const std::vector<PendingChange>& pending = caller.session.pending_changes;
    const bool is_pending = std::ranges::find(pending, query_id, &PendingChange::query_id) != pending.end();
    if (http.method != "GET" || (!is_pending && !on_end)) {
        return channel_.relay(http);
    }
    return ask_for_status(http, [shared = caller.shared, query_id, is_pending, on_end] {
        if (is_pending) {
            note_end(shared, query_id);
        }
        if (on_end) {
            on_end();
        }
    });
}

Task<net::Response> SessionChanges::ask_for_status(net::Request& http, std::function<void()> on_end) {
    const snowflake::Channel::Reader read = [&](const std::string& text) {
        const std::optional<snowflake::QueryFigures> figures = snowflake::read_query_figures(text);
        if (figures && figures->has_ended) {
            on_end();
        }
    };
    co_return co_await channel_.send(http, read);
}

/// Left to a statement, since only then is this replica's copy of the session current enough to save.
void SessionChanges::drop_ended(const SharedSession& shared) {
    const auto open = shared->lock();
    const std::vector<std::string> ended = std::exchange(open->inquiries.ended, {});
    const Session before = open->session;
    std::erase_if(open->session.pending_changes,
                  [&](const PendingChange& change) { return contains(ended, change.query_id); });
    sessions_.save_if_changed(*open, before);
}

}  // namespace firn::proxy::gateway
