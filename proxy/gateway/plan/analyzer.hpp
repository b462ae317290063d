// Runs the rewriter off the I/O threads, within a time budget, and remembers its answers.
#pragma once

#include <atomic>
#include <firn/rewriter.hpp>
#include <functional>

#include "advisor/attribution.hpp"
#include "proxy/base/byte_budget.hpp"
#include "proxy/base/counters.hpp"
#include "proxy/base/guarded.hpp"
#include "proxy/base/lru_cache.hpp"
#include "proxy/gateway/reasons.hpp"
#include "proxy/net/workers.hpp"
#include "proxy/routing/effects.hpp"
#include "proxy/shadow/effects.hpp"
#include "proxy/snowflake/statement_request.hpp"

namespace firn::proxy::gateway {

struct Analysis {
    std::string original;
    StatementKind kind = StatementKind::other;
    bool opts_out = false;
    advisor::Attribution attribution;  ///< From its comments alone.
    routing::Effects effects;
    shadow::Effects lasting_effects;
    /// Its `sql` is empty unless rewritten, and its notes have moved to `notes`.
    Result result;
    std::string quoted_rewrite;  ///< `result.sql` as a JSON string.
    std::shared_ptr<const std::vector<Note>> notes;

    bool has_rewrite() const { return result.status == Status::rewritten; }
    std::size_t bytes() const;
};

struct Analyzed {
    std::shared_ptr<const Analysis> analysis;
    Reason failure;  ///< Why there is none.
};

struct AnalyzerSettings {
    /// How long a statement waits. The rewriter goes on for ten times as long, for the next one's sake.
    Duration budget{500};
    std::size_t cache_bytes = 64 * mib;
    std::function<Result(std::string_view, const Options&)> rewrite = firn::rewrite;
};

class Analyzer {
public:
    enum class Patience { budget, until_done };

    Analyzer(AnalyzerSettings settings, std::unique_ptr<net::Workers> workers, Counters& counters);

    /// Until `fresh_until`, rules may trust the catalog's types.
    void set_catalog(std::shared_ptr<const Catalog> catalog, Deadline fresh_until);
    bool catalog_is_stale() const;

    Task<Analyzed> analyze(const snowflake::StatementRequest& request, const snowflake::Context& context,
                           const ledger::Recipe& recipe, Patience patience = Patience::budget);
    Task<Analyzed> analyze_until(const snowflake::StatementRequest& request,
                                 const snowflake::Context& context, const ledger::Recipe& recipe,
                                 Deadline deadline);
    /// Of a statement that begins to wait now.
    Deadline deadline() const { return Clock::now() + settings_.budget; }

    std::size_t cache_bytes() const { return cache_.bytes(); }

private:
    struct Job;

    void run(Job& job);

    const AnalyzerSettings settings_;
    Counters& counters_;
    Guarded<std::shared_ptr<const Catalog>> catalog_;
    std::atomic<Deadline> catalog_fresh_until_ = Deadline::max();
    LruCache<const Analysis> cache_;
    ByteBudget waiting_{32 * mib};
    std::unique_ptr<net::Workers> workers_;  ///< Last, so that its jobs end before what they use.
};

}  // namespace firn::proxy::gateway
