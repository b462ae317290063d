// Which tables a query reads, which of their columns, and how it joins and filters them.
#include <map>
#include <set>

#include "advisor/facts/internal.hpp"
#include "advisor/facts/lineage.hpp"
#include "advisor/facts/statement.hpp"
#include "rewriter/analysis/usage.hpp"

namespace firn::advisor {
namespace {

using namespace sql;

bool is_left_joined(const Source& source) {
    const Block& block = *source.block;
    if (!source.is_optional ||
        (block.where.condition != nullptr && mentions(*block.where.condition, source))) {
        return false;
    }
    const auto position =
        static_cast<std::uint32_t>(std::ranges::find(block.sources, &source) - block.sources.begin());
    return std::ranges::any_of(block.joins, [&](const Join& join) {
        return (join.kind == JoinKind::left && join.right.contains(position)) ||
               (join.kind == JoinKind::right && join.left.contains(position));
    });
}

/// Those in the conditions that can remove a row.
void add_tested_names(const Block& block, std::vector<const Reference*>& names) {
    std::vector<const Expr*> conditions = {block.where.condition, block.having.condition,
                                           block.qualify.condition};
    for (const Join& join : block.joins) {
        conditions.push_back(join.kind == JoinKind::inner ? join.condition : nullptr);
    }
    std::erase(conditions, nullptr);
    for (const Expr* condition : conditions) {
        for_each_reference(*condition, [&](const Reference& name) { names.push_back(&name); });
    }
}

class ReadFinder {
public:
    ReadFinder(const sql::Statement& statement, const Options& session)
        : statement_(statement),
          session_(session),
          usage_(statement, {.must_stay = [](const Item&) -> const Reason* { return nullptr; }}) {}

    std::vector<Read> run() && {
        add_tables();
        for (const Block& block : statement_.tree.blocks) {
            add_columns(block);
            for_each_term(block.where.condition, [&](const Expr& term) { add_filter(term); });
            for (const Join& join : block.joins) {
                if (join.kind == JoinKind::inner) {
                    for_each_term(join.condition, [&](const Expr& term) { add_filter(term); });
                }
            }
        }
        for (Read& read : reads_) {
            for (std::vector<std::string>* names : {&read.columns, &read.possible_columns}) {
                const std::set<std::string> unique(names->begin(), names->end());
                names->assign(unique.begin(), unique.end());
            }
        }
        return std::move(reads_);
    }

private:
    /// The sources that reach the result only through the optional side of a LEFT JOIN, and remove no row
    /// from it.
    std::set<const Source*> optional_sources() const {
        enum class Reach { unseen, optional, required };
        std::vector<Reach> reach(statement_.tree.queries.size());
        std::set<const Source*> optional;
        std::vector<const Reference*> tested;
        // Readers come before what they read.
        for (auto next = statement_.queries.rbegin(); next != statement_.queries.rend(); ++next) {
            const Query& query = **next;
            if (reach[query.id] == Reach::unseen) {
                reach[query.id] = query.parent != nullptr ? reach[query.parent->id] : Reach::required;
            }
            if (query.block == nullptr) {
                continue;
            }
            if (reach[query.id] == Reach::required) {
                add_tested_names(*query.block, tested);
            }
            for (const Source* source : query.block->sources) {
                const Reach own = is_left_joined(*source) ? Reach::optional : reach[query.id];
                if (own == Reach::optional) {
                    optional.insert(source);
                }
                if (source->query != nullptr) {
                    reach[source->query->id] = std::max(reach[source->query->id], own);
                }
            }
        }
        for (const Source* source : sources_behind(statement_, std::move(tested))) {
            optional.erase(source);
        }
        return optional;
    }

    void add_tables() {
        const std::set<const Source*> optional = optional_sources();
        std::map<std::string, std::size_t> by_name;
        for (const Source& source : statement_.tree.sources) {
            if (source.kind != SourceKind::table) {
                continue;
            }
            const auto [entry, is_new] =
                by_name.try_emplace(table_name(source.path, session_), reads_.size());
            if (is_new) {
                reads_.push_back({.table = entry->first,
                                  .takes_all_columns = false,
                                  .is_only_left_joined = true,
                                  .is_read_only_to_join = true});
            }
            by_source_[&source] = entry->second;
            reads_[entry->second].is_only_left_joined &= optional.contains(&source);
        }
    }

    Read* read_of(const Source* source) {
        const auto found = by_source_.find(source);
        return found != by_source_.end() ? &reads_[found->second] : nullptr;
    }

    void add_column(const Source* source, Name name, bool is_sure, bool is_join_key) {
        if (Read* read = read_of(source)) {
            (is_sure ? read->columns : read->possible_columns).push_back(sql_name(name->text));
            read->is_read_only_to_join &= is_join_key;
        }
    }

    void add_all_columns(const Source* source) {
        if (Read* read = read_of(source)) {
            read->takes_all_columns = true;
            read->is_read_only_to_join = false;
        }
    }

    void add_references(const std::vector<const Reference*>& references) {
        for (const Reference* reference : references) {
            const bool is_join_key = reference->join != nullptr;
            for (const Candidate& candidate : reference->candidates) {
                add_column(candidate.source, reference->name, reference->only() != nullptr, is_join_key);
            }
        }
    }

    void add_star(const Item& star) {
        const auto needs = usage_.read_through(star);
        const bool has_one_source = star.qualifier != nullptr || star.block->sources.size() == 1;
        for (const Source* source : star.block->sources) {
            if (!covers(star, *source)) {
                continue;
            }
            if (!needs) {
                add_all_columns(source);
                continue;
            }
            for (const Usage::Need& need : *needs) {
                add_column(source, need.name, need.is_sure && has_one_source, false);
            }
        }
    }

    void add_columns(const Block& block) {
        for (const Source* source : block.sources) {
            if (block.is_opaque || block.has_natural_join || !source->column_list.empty()) {
                add_all_columns(source);
            }
        }
        add_references(block.clause_references);
        // A name that is spelled must exist, even in an item that nothing reads.
        for (const Item& item : block.items) {
            add_references(item.references);
            if (item.is_star && usage_.is_needed(item)) {
                add_star(item);
            }
        }
    }

    void add_filter(const Expr& term) {
        const bool is_comparison =
            term.kind == ExprKind::comparison && term.comparison != Comparison::not_equal;
        if ((!is_comparison && term.kind != ExprKind::between && term.kind != ExprKind::in_list) ||
            term.args.size() < 2) {
            return;
        }
        const Expr* tested = nullptr;
        for (const Expr* operand : term.args) {
            // A flag has too few values to cluster on.
            const bool is_flag = statement_.tokens[operand->token].is_any({"TRUE", "FALSE"});
            if (is_flag || (!is_constant(*operand) && tested != nullptr)) {
                return;
            }
            tested = is_constant(*operand) ? tested : operand;
        }
        if (tested == nullptr) {
            return;
        }
        const bool by_date = cuts_to_date(*tested);
        const Reference* column = (by_date ? tested->args.back() : tested)->reference;
        const Lineage lineage = column != nullptr ? trace(statement_, *column) : Lineage();
        // A CTE is scanned for all its readers, so the filter of one prunes nothing.
        if (Read* read = lineage.is_shared ? nullptr : read_of(lineage.table)) {
            const bool is_range =
                is_comparison ? term.comparison >= Comparison::less : term.kind == ExprKind::between;
            read->filters.push_back({sql_name(lineage.column->text), is_range, by_date});
        }
    }

    bool cuts_to_date(const Expr& expr) const {
        const bool casts = expr.kind == ExprKind::cast && statement_.tokens[expr.token].is_word({"DATE"});
        return !expr.args.empty() &&
               (casts || expr.calls("DATE") || expr.calls("TO_DATE") || expr.calls("DATE_TRUNC"));
    }

    const sql::Statement& statement_;
    const Options& session_;
    Usage usage_;
    std::vector<Read> reads_;
    std::map<const Source*, std::size_t> by_source_;
};

}  // namespace

std::vector<Read> find_reads(const sql::Statement& statement, const Options& session) {
    return ReadFinder(statement, session).run();
}

}  // namespace firn::advisor
