#include "cli/analyze/ledger.hpp"

#include "proxy/ledger/location.hpp"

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
    record.source = {decision.source.tool, decision.source.kind, decision.source.id};
    record.shape = decision.shape;
    record.rules = decision.rules;
    record.rules.insert(record.rules.end(), decision.observed_rules.begin(), decision.observed_rules.end());
    return record;
}

}  // namespace

void add_ledger(const std::string& state, advisor::WorkloadBuilder& builder) {
    const std::unique_ptr<Store> store = Location(state).open(Access::read_only);
    store->latest_decisions(std::numeric_limits<std::int64_t>::max(), [&](const Decision& decision) {
        if (decision.outcome != Outcome::pending) {
            builder.add(to_record(decision));
        }
    });
}

}  // namespace firn::cli
