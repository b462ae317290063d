#include "proxy/gateway/record/tracker.hpp"

#include "proxy/base/digest.hpp"
#include "proxy/base/text.hpp"
#include "proxy/net/loop.hpp"

namespace firn::proxy::gateway {
namespace {

using snowflake::Api;

std::string key_of(const Caller& caller, const std::string& request_id, std::string_view identity = {}) {
    return digest(concatenate({caller.session.id, " ", request_id, identity}));
}

/// Of what a plan rests on, and the key leaves out because it depends on literals.
std::size_t hash_of(const snowflake::StatementRequest& request) {
    return request.api == Api::driver ? request.sql_hash
                                      : request.sql_hash ^ quick_hash(request.own_parameters);
}

/// Node's driver fetches an old result by sending other text under the old request id.
bool is_same_statement(const Progress& progress, const snowflake::StatementRequest& request,
                       std::size_t hash) {
    if (!request.readable || (request.api == Api::driver && progress.decision.was_resent())) {
        return true;  // Whatever the text, the result is under the derived id.
    }
    const bool has_same_text = !progress.analysis || progress.analysis->original == request.sql;
    return has_same_text && progress.text_hash.value_or(hash) == hash;
}

}  // namespace

Task<Statement> Tracker::open(const Submission& submission) {
    const snowflake::StatementRequest& request = submission.request;
    const Caller& caller = submission.caller;
    const std::string key =
        key_of(caller, request.request_id.empty() ? random_uuid() : request.request_id, request.identity);
    // A first attempt, which nearly every request is, must not wait for the ledger.
    if ((request.says_it_is_a_retry || caller.lately_inherited) && !request.request_id.empty()) {
        co_await by_key(caller, key);
    }
    const std::size_t hash = hash_of(request);
    const auto fresh = [&](const std::string& decision_key) {
        const auto statement = std::make_shared<Guarded<Progress>>();
        const auto progress = statement->lock();
        progress->decision.key = decision_key;
        progress->text_hash = request.readable ? std::optional(hash) : std::nullopt;
        return statement;
    };
    const Statement first = fresh(key);
    Statement found = by_request_.find_or_put(key, first);
    if (found == first) {
        co_return found;
    }
    // The earlier statement keeps its record. The ledger's key for this one must not depend on its literals.
    const bool is_same = is_same_statement(*found->lock(), request, hash);
    const std::string kept_under = is_same ? key : key + std::to_string(hash);
    if (request.api == Api::sql_api && !request.says_it_is_a_retry) {
        // Snowflake runs it again, whatever its request id.
        co_return by_request_.replace(kept_under, fresh(digest(random_uuid())));
    }
    co_return is_same ? found : by_request_.find_or_put(kept_under, fresh(digest(random_uuid())));
}

bool Tracker::decide(const Statement& statement, Plan&& plan) {
    const auto progress = statement->lock();
    if (progress->decided) {
        return false;
    }
    if (progress->aborted) {
        plan.decision.action = ledger::Action::forwarded;
        give_reason(plan.decision, reasons::cancelled);
    }
    plan.decision.key = std::move(progress->decision.key);
    progress->decision = std::move(plan.decision);
    progress->analysis = std::move(plan.analysis);
    progress->watch = std::move(plan.watch);
    progress->decided = true;
    progress->is_new_to_ledger = true;
    if (progress->analysis || progress->watch) {
        by_request_.weigh_again(statement, *progress);
    }
    return true;
}

void Tracker::close(Statement statement) {
    // After the recorder's chores, whose references to the statement would keep it from being packed.
    net::when_idle(
        [this, statement = std::move(statement)]() mutable { by_request_.pack(std::move(statement)); });
}

Task<Statement> Tracker::by_request(const Caller& caller, std::string request_id) {
    return by_key(caller, key_of(caller, request_id));
}

Task<Statement> Tracker::by_key(const Caller& caller, std::string key) {
    if (Statement found = by_request_.find(key)) {
        co_return found;
    }
    std::optional<ledger::Decision> stored = co_await ledger_.decision_by_key(key);
    if (!stored) {
        co_return nullptr;
    }
    if (caller.api == Api::sql_api) {
        stored->context = caller.session.context;  // It was not stored before Snowflake had accepted it.
    }
    co_return restore(std::move(*stored));
}

Task<std::shared_ptr<const Followed>> Tracker::by_query(std::string query_id) {
    if (auto followed = by_query_.find(query_id)) {
        co_return followed;
    }
    auto followed = std::make_shared<Followed>();
    followed->query_id = query_id;
    if (const auto kept_under = detached_.find(query_id)) {
        followed->statement = by_request_.find(*kept_under);
    }
    if (!followed->statement) {
        std::optional<ledger::Decision> stored = co_await ledger_.decision_by_query_id(query_id);
        if (!stored) {
            co_return nullptr;
        }
        followed->statement = restore(std::move(*stored));
    }
    const auto progress = followed->statement->lock();
    // Its request id may have been used again since, for another statement.
    const bool same =
        progress->decision.query_id == query_id || progress->decision.rewrite_query_id == query_id;
    co_return same ? followed : nullptr;
}

Statement Tracker::restore(ledger::Decision decision) {
    const std::string key = decision.key;
    Progress progress;
    progress.decision = std::move(decision);
    progress.decided = true;
    return by_request_.find_or_put(key, std::make_shared<Guarded<Progress>>(std::move(progress)));
}

void Tracker::follow(const std::string& query_id, const Statement& statement,
                     std::optional<net::Request> original) {
    std::size_t bytes = bytes_of(*statement->lock());
    if (original) {
        bytes += original->target.size() + original->body.bytes.size();
        for (const net::Headers::Field& field : original->headers.fields()) {
            bytes += sizeof(field) + field.name.size() + field.value.size();
        }
    }
    by_query_.find_or_put(
        query_id, std::make_shared<Followed>(Followed{query_id, statement, std::move(original)}), bytes);
}

void Tracker::stop_following(const Statement& statement, const Progress& progress) {
    const ledger::Decision& decision = progress.decision;
    by_query_.erase(decision.query_id);
    by_query_.erase(decision.key);  // What it is followed under after a lost reply.
    if (decision.outcome == ledger::Outcome::detached && !decision.query_id.empty()) {
        detached_.put(decision.query_id, std::make_shared<const std::string>(progress.kept_under),
                      progress.kept_under.size());
    }
    if (decision.was_resent() && by_query_.find(decision.rewrite_query_id)) {
        // The client knows the rewrite's query id, and may use it again.
        const auto followed = std::make_shared<Followed>(Followed{decision.rewrite_query_id, statement});
        by_query_.put(decision.rewrite_query_id, followed, bytes_of(progress));
    }
}

std::vector<Statement> Tracker::take_abandoned(Deadline since) {
    std::vector<Statement> abandoned;
    for (const auto& followed : by_query_.values()) {
        if (followed->statement->lock()->last_heard_of < since) {
            by_query_.erase(followed->query_id);
            abandoned.push_back(followed->statement);
        }
    }
    return abandoned;
}

}  // namespace firn::proxy::gateway
