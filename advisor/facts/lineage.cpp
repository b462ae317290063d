#include "advisor/facts/lineage.hpp"

namespace firn::advisor {
namespace {

using namespace sql;

/// Whether WHERE drops the rows in which an outer join found no match in `source`.
bool drops_unmatched(const Source& source) {
    bool drops = false;
    for_each_term(source.block->where.condition, [&](const Expr& term) {
        const bool allows_null = term.kind == ExprKind::is_null || term.kind == ExprKind::disjunction;
        for (const Expr* operand : term.args) {
            drops |= !allows_null && operand->kind == ExprKind::column && mentions(*operand, source);
        }
    });
    return drops;
}

void add_sources_below(const Query& top, std::set<const Source*>& sources) {
    std::set<const Query*> seen;
    for (std::vector<const Query*> waiting = {&top}; !waiting.empty();) {
        const Query* query = waiting.back();
        waiting.pop_back();
        if (query == nullptr || !seen.insert(query).second) {
            continue;
        }
        waiting.insert(waiting.end(), query->branches.begin(), query->branches.end());
        if (query->block != nullptr) {
            for (const Source* source : query->block->sources) {
                sources.insert(source);
                waiting.push_back(source->query);
            }
        }
    }
}

/// Adds the sources on the way. Null if the way ends at a table, or cannot be told, as in a UNION.
const Item* follow_to_its_item(const sql::Statement& statement, Candidate place, Name name,
                               std::set<const Source*>& sources) {
    while (const Source* source = place.source) {
        sources.insert(source);
        if (source->query == nullptr) {
            return nullptr;
        }
        const std::optional<Candidate> next =
            source->query->block != nullptr ? statement.columns.origin(*source, name) : std::nullopt;
        if (!next) {
            add_sources_below(*source->query, sources);
            return nullptr;
        }
        place = *next;
    }
    return place.item;
}

}  // namespace

bool mentions(const Expr& expr, const Source& source) {
    bool found = false;
    for_each_reference(expr,
                       [&](const Reference& reference) { found |= reference.only_source() == &source; });
    return found;
}

bool is_constant(const Expr& expr) {
    bool has_column = false;
    for_each_reference(expr, [&](const Reference& column) { has_column |= !column.expr->may_be_keyword; });
    return !has_column && !expr.traits.subquery;
}

Lineage trace(const sql::Statement& statement, const Reference& reference) {
    constexpr int most_steps = 200;
    Lineage lineage{.column = reference.name};
    const auto first_of = [](const Reference& name) {
        return name.candidates.empty() ? std::nullopt : std::optional(name.candidates.front());
    };
    std::optional<Candidate> place = first_of(reference);
    for (int step = 0; place && step < most_steps; ++step) {
        if (const Source* source = place->source) {
            lineage.may_be_unmatched |= source->is_optional && !drops_unmatched(*source);
            lineage.is_shared |= source->cte != nullptr && source->cte->readers.size() > 1;
            if (source->kind == SourceKind::table) {
                lineage.table = source;
                break;
            }
            place = statement.columns.origin(*source, lineage.column);
        } else if (place->item->expr != nullptr && place->item->expr->reference != nullptr) {
            lineage.column = place->item->expr->reference->name;
            place = first_of(*place->item->expr->reference);
        } else {
            break;
        }
    }
    return lineage;
}

std::set<const Source*> sources_behind(const sql::Statement& statement, std::vector<const Reference*> names) {
    std::set<const Source*> sources;
    std::set<const Item*> followed;
    while (!names.empty()) {
        const Reference& name = *names.back();
        names.pop_back();
        for (const Candidate& candidate : name.candidates) {
            const Item* item = follow_to_its_item(statement, candidate, name.name, sources);
            if (item != nullptr && followed.insert(item).second) {
                names.insert(names.end(), item->references.begin(), item->references.end());
            }
        }
    }
    return sources;
}

}  // namespace firn::advisor
