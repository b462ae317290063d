// What a query does: its outputs, and its costly CTEs and windows.
#include <algorithm>

#include "advisor/facts/internal.hpp"
#include "advisor/facts/lineage.hpp"
#include "advisor/facts/statement.hpp"
#include "advisor/text/format.hpp"

namespace firn::advisor {
namespace {

using namespace sql;

/// A column or a constant, perhaps converted or tidied.
bool is_light(const Expr& expr) {
    const std::string_view name = expr.function != nullptr ? expr.function->text : "";
    const bool converts = expr.kind == ExprKind::cast || name.starts_with("TO_") ||
                          name.starts_with("TRY_TO_") || name == "DATE" || name == "TRIM" ||
                          name == "UPPER" || name == "LOWER" || name == "CURRENT_TIMESTAMP";
    if (!converts) {
        return expr.kind == ExprKind::column || expr.kind == ExprKind::literal;
    }
    return std::ranges::all_of(expr.args, [](const Expr* arg) { return is_light(*arg); });
}

bool aggregates(const Block& block) {
    return !block.group_by.empty() || block.groups_by_all || std::ranges::any_of(block.items, [](auto& item) {
        return item.expr && item.expr->traits.aggregate;
    });
}

bool only_passes_rows(const Query& query) {
    const Block* block = query.block;
    if (block == nullptr || query.has_limit || !query.order_by.empty() || block->sources.size() != 1) {
        return false;
    }
    const Source& source = *block->sources.front();
    return (source.kind == SourceKind::table || source.query != nullptr) && !source.has_modifier() &&
           !block->is_opaque && !block->is_distinct && !block->has_top && !aggregates(*block) &&
           block->where.tokens.empty() && block->qualify.tokens.empty() &&
           std::ranges::all_of(block->items, [](auto& item) { return item.is_star || is_light(*item.expr); });
}

/// The column under a cast or a constant default, neither of which spreads its NULLs.
const Reference* underlying_column(const Expr& key) {
    const bool has_default = (key.calls("COALESCE") || key.calls("NVL") || key.calls("IFNULL")) &&
                             key.args.size() == 2 && is_constant(*key.args.back());
    const bool is_cast = key.kind == ExprKind::cast && !key.args.empty();
    return has_default || is_cast ? underlying_column(*key.args.front()) : key.reference;
}

class QueryDescriber {
public:
    QueryDescriber(const sql::Statement& statement, const Options& session)
        : statement_(statement), session_(session), summaries_(statement.tree.queries.size()) {}

    QueryFacts run() && {
        for (const Query* query : statement_.queries) {
            summarise(*query);
        }
        const Summary& result = summaries_[statement_.tree.root->id];
        facts_.outputs = result.outputs;
        facts_.has_unlisted_outputs = result.has_unlisted_outputs;
        facts_.only_renames_or_casts = std::ranges::all_of(
            statement_.queries, [](const Query* query) { return only_passes_rows(*query); });
        const Block* top = statement_.tree.root->block;
        facts_.is_one_row =
            top != nullptr && aggregates(*top) && top->group_by.empty() && !top->groups_by_all;
        add_shared_ctes();
        for (const Block& block : statement_.tree.blocks) {
            add_windows(block);
            add_row_choice(statement_.tokens, block, facts_);
        }
        for (const Token& token : statement_.tokens.list) {
            facts_.has_guard |= token.is_any({"EXCEPT", "MINUS", "CHANGES"});
        }
        return std::move(facts_);
    }

private:
    struct Summary {
        std::vector<Output> outputs;
        bool has_unlisted_outputs = false;
        bool is_costly = false;   ///< It joins, groups or sorts, here or below.
        bool is_reduced = false;  ///< Its rows are groups or a sample, and so are few.
    };

    /// Call for each query after those that it reads.
    void summarise(const Query& query) {
        Summary& summary = summaries_[query.id];
        if (query.block == nullptr) {
            summary = query.branches.empty() ? Summary{.has_unlisted_outputs = true}
                                             : summaries_[query.branches.front()->id];
            for (const Query* branch : query.branches) {
                summary.is_costly |= !query.is_union_all || summaries_[branch->id].is_costly;
            }
            return;
        }
        const Block& block = *query.block;
        summary.is_reduced = aggregates(block) || query.has_limit || reads_few_rows(block);
        summary.is_costly = aggregates(block) || block.is_distinct || block.sources.size() > 1 ||
                            !block.qualify.tokens.empty();
        for (const Source* source : block.sources) {
            summary.is_costly |= source->query != nullptr && summaries_[source->query->id].is_costly;
        }
        for (const Item& item : block.items) {
            if (item.is_star) {
                expand_star(item, summary);
                continue;
            }
            summary.is_costly |= item.expr->traits.window;
            summary.outputs.push_back(
                {item.name != nullptr ? sql_name(item.name->text) : "", computes(item)});
        }
    }

    bool has_few_rows(const Source& source) const {
        if (source.kind == SourceKind::function) {
            return source.call == nullptr || source.call->calls("GENERATOR");
        }
        return source.query != nullptr && summaries_[source.query->id].is_reduced;
    }

    bool reads_few_rows(const Block& block) const {
        return std::ranges::all_of(block.sources,
                                   [&](const Source* source) { return has_few_rows(*source); });
    }

    /// It orders groups that were made earlier, to which the joins only add labels.
    bool orders_groups(const Block& block, const Window& window) const {
        const auto is_of_first_source = [&](const Expr* key) {
            return key->reference != nullptr && key->reference->only_source() == block.sources.front();
        };
        return window.partition_by.empty() && !window.order_by.empty() &&
               has_few_rows(*block.sources.front()) &&
               std::ranges::all_of(window.order_by, is_of_first_source);
    }

    bool computes(const Item& item) const {
        const Reference* column = item.expr->reference;
        if (column == nullptr) {
            return item.expr->kind == ExprKind::function || !is_light(*item.expr);
        }
        const Source* source = column->only_source();
        if (source == nullptr || source->query == nullptr) {
            return false;
        }
        const std::vector<Output>& below = summaries_[source->query->id].outputs;
        const auto found = std::ranges::find(below, sql_name(column->name->text), &Output::name);
        return found != below.end() && found->is_computed;
    }

    void expand_star(const Item& star, Summary& summary) const {
        constexpr std::size_t widest = 4000;
        for (const Source* source : star.block->sources) {
            if (!covers(star, *source)) {
                continue;
            }
            if (source->query == nullptr || summary.outputs.size() > widest) {
                summary.has_unlisted_outputs = true;
                continue;
            }
            const Summary& below = summaries_[source->query->id];
            statement_.columns.spend(below.outputs.size() * 8);
            summary.has_unlisted_outputs |= below.has_unlisted_outputs;
            summary.outputs.insert(summary.outputs.end(), below.outputs.begin(), below.outputs.end());
        }
        for (const TokenIndex token : star.excluded) {
            const std::string name = sql_name(statement_.tokens[token].name->text);
            std::erase_if(summary.outputs, [&](const Output& output) { return output.name == name; });
        }
    }

    void add_shared_ctes() {
        for (const Cte& cte : statement_.tree.ctes) {
            if (cte.readers.size() > 1 && !cte.is_recursive && summaries_[cte.query->id].is_costly) {
                facts_.costly_shared_ctes.push_back({sql_name(cte.name->text), cte.readers.size(),
                                                     masked_query(statement_.tokens, cte.body)});
            }
        }
    }

    void add_windows(const Block& block) {
        if (aggregates(block) || reads_few_rows(block)) {
            return;
        }
        const auto consider = [&](const Expr& part) {
            if (part.window != nullptr && part.function != nullptr && !orders_groups(block, *part.window)) {
                add_window(part);
            }
        };
        for (const Item& item : block.items) {
            if (item.expr != nullptr) {
                for_each_part(*item.expr, consider);
            }
        }
        if (block.qualify.condition != nullptr) {
            for_each_part(*block.qualify.condition, consider);
        }
    }

    void add_window(const Expr& call) {
        SkewedWindow window{.function = std::string(call.function->text)};
        for (const Expr* key : call.window->partition_by) {
            if (key->kind == ExprKind::literal) {
                continue;
            }
            const Reference* column = underlying_column(*key);
            const Lineage lineage = column != nullptr ? trace(statement_, *column) : Lineage();
            if (!lineage.may_be_unmatched) {
                return;  // This key spreads the rows.
            }
            window.key = sql_name(lineage.column->text);
            window.key_as_written = masked_query(statement_.tokens, column->expr->tokens);
            window.key_table = lineage.table != nullptr ? table_name(lineage.table->path, session_) : "";
        }
        facts_.skewed_windows.push_back(std::move(window));
    }

    const sql::Statement& statement_;
    const Options& session_;
    std::vector<Summary> summaries_;
    QueryFacts facts_;
};

}  // namespace

QueryFacts describe_query(const sql::Statement& statement, const Options& session) {
    return QueryDescriber(statement, session).run();
}

}  // namespace firn::advisor
