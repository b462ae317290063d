// Finds a statement again: by request id for a retry or an abort, and by query id for a poll.
// What memory has lost, or another process decided, comes from the ledger.
#pragma once

#include "proxy/gateway/record/recent_statements.hpp"

namespace firn::proxy::gateway {

/// A statement whose query id the client knows.
struct Followed {
    std::string query_id;
    Statement statement;
    /// The client's request, held while its rewrite may yet fail to compile. Lost in a restart.
    std::optional<net::Request> original;
};

class Tracker {
public:
    explicit Tracker(ledger::Ledger& ledger) : ledger_(ledger) {}

    /// The statement that `submission` is a retry of, or else a new one.
    Task<Statement> open(const Submission& submission);
    /// Makes `plan` the statement's, unless another attempt was first. Returns whether it did.
    bool decide(const Statement& statement, Plan&& plan);
    /// For an attempt that has been answered.
    void close(Statement statement);
    /// Null if there is none.
    Task<Statement> by_request(const Caller& caller, std::string request_id);
    Task<std::shared_ptr<const Followed>> by_query(std::string query_id);

    void follow(const std::string& query_id, const Statement& statement,
                std::optional<net::Request> original);
    /// `progress` is the statement's, whose lock the caller holds.
    void stop_following(const Statement& statement, const Progress& progress);
    /// Stops following, and returns, the statements that nobody has asked about since `since`.
    std::vector<Statement> take_abandoned(Deadline since);

    std::size_t bytes() const { return by_request_.bytes() + by_query_.bytes() + detached_.bytes(); }

private:
    Task<Statement> by_key(const Caller& caller, std::string key);
    Statement restore(ledger::Decision decision);

    ledger::Ledger& ledger_;
    RecentStatements by_request_{32 * mib};
    LruCache<const Followed> by_query_{128 * mib};
    /// From an async statement's query id to its place in `by_request_`. A poll can come before the ledger
    /// has it.
    LruCache<const std::string> detached_{mib};
};

}  // namespace firn::proxy::gateway
