#include "advisor/findings/column_use.hpp"

#include "advisor/workload/runs.hpp"

namespace firn::advisor {

ColumnUse column_use(const Table& table, const std::set<std::string>& known_columns) {
    ColumnUse use;
    std::vector<const Job*> narrow;
    std::vector<const Job*> whole;
    for (const Job* reader : table.readers) {
        for (const auto& [source, read] : reader->inputs) {
            if (source != &table || reader->facts.is_dbt_test) {
                continue;
            }
            (read->takes_all_columns ? whole : narrow).push_back(reader);
            use.columns.insert(read->columns.begin(), read->columns.end());
            for (const std::string& column : read->possible_columns) {
                if (known_columns.empty() || known_columns.contains(column)) {
                    use.columns.insert(column);
                }
            }
        }
    }
    use.narrow_runs = runs_of(narrow);
    use.whole_runs = runs_of(whole);
    return use;
}

}  // namespace firn::advisor
