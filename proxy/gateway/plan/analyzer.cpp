#include "proxy/gateway/plan/analyzer.hpp"

#include <bit>

#include "proxy/base/text.hpp"
#include "proxy/gateway/plan/objections.hpp"
#include "proxy/gateway/plan/permissions.hpp"

namespace firn::proxy::gateway {
namespace {

constexpr int overrun_factor = 10;
/// Each decision in the ledger repeats its notes.
constexpr std::size_t max_notes = 40;

/// Everything that a rewrite depends on. The text is only hashed here, so a hit must still compare it.
std::string cache_key(std::uint64_t sql_hash, const snowflake::Context& context, const ledger::Recipe& recipe,
                      const Catalog* catalog) {
    std::string key;
    key.reserve(256);
    const auto add = [&](std::string_view part) { key.append(part).push_back('\0'); };
    const auto hash = std::bit_cast<std::array<char, 8>>(sql_hash);
    add({hash.data(), hash.size()});
    add(catalog == nullptr ? "" : std::to_string(catalog->version()));
    std::ranges::for_each(recipe.rules, add);
    std::ranges::for_each(recipe.switches, add);
    add(std::to_string(context.database.size()));
    add(context.database);
    add(context.schema);
    return key;
}

std::shared_ptr<const std::vector<Note>> take_notes(Result& result) {
    std::vector<Note> notes = std::exchange(result.notes, {});
    if (notes.size() > max_notes) {
        std::ranges::stable_partition(notes, &Note::applied);
        notes.resize(max_notes);
        notes.shrink_to_fit();
    }
    return std::make_shared<const std::vector<Note>>(std::move(notes));
}

}  // namespace

std::size_t Analysis::bytes() const {
    std::size_t total =
        sizeof(Analysis) + 512 + original.capacity() + result.sql.capacity() + quoted_rewrite.capacity();
    total += lasting_effects.redefined.size() * 2 * kib;
    for (const Note& note : *notes) {
        total += sizeof(Note) + note.rule.size() + note.code.size() + note.message.size();
    }
    for (const auto* names : {&result.relations_read, &result.relations_no_longer_read}) {
        for (const std::string& name : *names) {
            total += sizeof(std::string) + name.size();
        }
    }
    return total;
}

/// Owns all that it needs, since the statement may stop waiting for it.
struct Analyzer::Job {
    ByteBudget::Lease lease;
    std::string key;
    std::string sql;
    Options options;
    Analyzed outcome;
};

Analyzer::Analyzer(AnalyzerSettings settings, std::unique_ptr<net::Workers> workers, Counters& counters)
    : settings_(std::move(settings)),
      counters_(counters),
      cache_(settings_.cache_bytes),
      workers_(std::move(workers)) {}

void Analyzer::set_catalog(std::shared_ptr<const Catalog> catalog, Deadline fresh_until) {
    catalog_.set(std::move(catalog));
    catalog_fresh_until_ = fresh_until;
}

bool Analyzer::catalog_is_stale() const {
    return Clock::now() > catalog_fresh_until_.load();
}

Task<Analyzed> Analyzer::analyze(const snowflake::StatementRequest& request,
                                 const snowflake::Context& context, const ledger::Recipe& recipe,
                                 Patience patience) {
    const Duration wait = settings_.budget * (patience == Patience::budget ? 1 : overrun_factor);
    return analyze_until(request, context, recipe, Clock::now() + wait);
}

Task<Analyzed> Analyzer::analyze_until(const snowflake::StatementRequest& request,
                                       const snowflake::Context& context, const ledger::Recipe& recipe,
                                       Deadline deadline) {
    const std::string& sql = request.sql;
    std::shared_ptr<const Catalog> catalog = recipe.uses_catalog ? catalog_.copy() : nullptr;
    std::string key = cache_key(request.sql_hash, context, recipe, catalog.get());
    if (auto cached = cache_.find(key); cached && cached->original == sql) {
        ++counters_.cache_hits;
        co_return Analyzed{std::move(cached)};
    }
    ++counters_.cache_misses;
    ByteBudget::Lease lease = waiting_.take(sql.size() + 4 * kib);
    if (!lease) {
        ++counters_.rewriter_overruns;
        co_return Analyzed{nullptr, reasons::busy};
    }
    const auto job = std::make_shared<Job>();
    job->lease = std::move(lease);
    job->key = std::move(key);
    job->sql = sql;
    job->options.database = context.database;
    job->options.schema = context.schema;
    job->options.catalog = std::move(catalog);
    apply_recipe(recipe, job->options);
    const std::function<void()> work = [this, job] { run(*job); };
    const bool done = co_await workers_->run(work, deadline);
    if (!done) {
        ++counters_.rewriter_overruns;
        co_return Analyzed{nullptr, reasons::over_budget};
    }
    co_return job->outcome;
}

void Analyzer::run(Job& job) {
    // A dashboard sends one text many times at once, and an earlier job may have done it by now.
    if (auto cached = cache_.find(job.key); cached && cached->original == job.sql) {
        job.outcome.analysis = std::move(cached);
        return;
    }
    try {
        auto analysis = std::make_shared<Analysis>();
        analysis->original = std::move(job.sql);
        const Outline outline = firn::outline(analysis->original);
        analysis->kind = outline.kind;
        analysis->attribution = advisor::attribute(outline.comments, "", "");
        analysis->effects = routing::effects_of(analysis->original, outline);
        analysis->opts_out = opts_out(outline);
        if (outline.kind != StatementKind::query) {
            analysis->lasting_effects =
                shadow::effects_of(analysis->original, job.options.database, job.options.schema);
        }

        job.options.keep_reading_relations = outline.kind != StatementKind::query;
        job.options.deadline = Clock::now() + settings_.budget * overrun_factor;
        analysis->result = settings_.rewrite(analysis->original, job.options);
        analysis->notes = take_notes(analysis->result);
        if (analysis->has_rewrite()) {
            analysis->quoted_rewrite = json::quote(analysis->result.sql);
        } else {
            std::string().swap(analysis->result.sql);
        }
        // Also one that timed out: trying again would make each repeat of it wait for nothing.
        cache_.put(job.key, analysis, analysis->bytes());
        job.outcome.analysis = std::move(analysis);
    } catch (const std::exception&) {
        // What it says might quote the statement, so it is only counted.
        ++counters_.rewriter_errors;
        job.outcome.failure = reasons::rewriter_failed;
    }
}

}  // namespace firn::proxy::gateway
