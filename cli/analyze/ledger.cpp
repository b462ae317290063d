#include "cli/analyze/ledger.hpp"

#include "proxy/ledger/sqlite.hpp"
#include "proxy/ledger/store.hpp"

namespace firn::cli {
namespace {

using advisor::Column;
using namespace proxy::ledger;

advisor::Record to_record(const Decision& decision) {
    advisor::Record record;
    for (const Column column : {Column::start_time, Column::total_elapsed_time, Column::warehouse_name,
                                Column::database_name, Column::role_name}) {
        record.columns.set(index_of(column));
    }
    record.start = decision.started_at;
    record.end = decision.started_at + decision.elapsed_ms;
    record.execution = static_cast<double>(decision.elapsed_ms);
    record.succeeded = decision.outcome != Outcome::failed;
    record.query_id = decision.query_id;
    record.database = decision.context.database;
    record.schema = decision.context.schema;
    record.team = decision.context.role;
    record.warehouse = decision.context.warehouse;
    record.application = decision.context.application;
    record.shape = decision.shape;
    record.rules = decision.rules;
    record.rules.insert(record.rules.end(), decision.observed_rules.begin(), decision.observed_rules.end());
    return record;
}

}  // namespace

void add_ledger(const std::string& folder, advisor::WorkloadBuilder& builder) {
    open_sqlite_store(folder, Access::read_only);  // It refuses a ledger of a newer version.
    Sqlite database(folder + "/ledger.sqlite", false);
    database.run("SELECT record FROM decisions", {}, [&](const Sqlite::Row& row) {
        const std::optional<Decision> decision = decision_from_json(row.text(0));
        if (decision && decision->outcome != Outcome::pending) {
            builder.add(to_record(*decision));
        }
    });
}

}  // namespace firn::cli
