#include "proxy/shadow/running_ddl.hpp"

#include <algorithm>

namespace firn::proxy::shadow {
namespace {

constexpr std::chrono::hours longest_statement{48};
constexpr std::size_t most_statements = 1000;
constexpr std::size_t most_names = 100;

}  // namespace

void RunningDdl::begin(const std::string& key, const std::vector<ObjectName>& names, Deadline now) {
    auto statement = std::ranges::find(statements_, key, &Statement::key);
    if (statement == statements_.end()) {
        statement = statements_.insert(statement, {key, {}, now});
    }
    if (statement->names.size() + names.size() > most_names) {
        statement->names = {ObjectName()};
    } else {
        statement->names.insert(names.begin(), names.end());
    }
}

RunningDdl::Names RunningDdl::end(const std::string& key) {
    const auto statement = std::ranges::find(statements_, key, &Statement::key);
    if (statement == statements_.end()) {
        return {};
    }
    Names names = std::move(statement->names);
    statements_.erase(statement);
    return names;
}

RunningDdl::Names RunningDdl::end_overdue(Deadline now) {
    Names names;
    while (!statements_.empty() && (statements_.size() > most_statements ||
                                    statements_.front().began_at + longest_statement <= now)) {
        names.merge(statements_.front().names);
        statements_.pop_front();
    }
    return names;
}

bool RunningDdl::touches(const ObjectName& table, const std::string& except_key) const {
    if (statements_.empty()) {
        return false;
    }
    const auto holders = table.holders();
    return std::ranges::any_of(statements_, [&](const Statement& statement) {
        const auto is_named = [&](const ObjectName& name) { return statement.names.contains(name); };
        return statement.key != except_key && std::ranges::any_of(holders, is_named);
    });
}

}  // namespace firn::proxy::shadow
