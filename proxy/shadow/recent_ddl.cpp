#include "proxy/shadow/recent_ddl.hpp"

#include <algorithm>

namespace firn::proxy::shadow {
namespace {

constexpr std::chrono::hours longest_statement{48};
constexpr std::size_t most_statements = 1000;
constexpr std::size_t most_names = 100;

}  // namespace

void RecentDdl::begin(const std::string& key, const std::vector<ObjectName>& names, Deadline now) {
    auto statement = std::ranges::find(running_, key, &Statement::key);
    if (statement == running_.end()) {
        statement = running_.insert(statement, {key, {}, now});
    }
    statement->names.insert(names.begin(), names.end());
    if (statement->names.size() > most_names) {
        statement->names = {ObjectName()};
    }
}

void RecentDdl::withdraw(const std::string& key) {
    std::erase_if(running_, [&](const Statement& statement) { return statement.key == key; });
}

RecentDdl::Names RecentDdl::end(const std::string& key, Deadline now) {
    const auto statement = std::ranges::find(running_, key, &Statement::key);
    return statement == running_.end() ? Names() : end(statement, now);
}

RecentDdl::Names RecentDdl::end(Statements::iterator statement, Deadline now) {
    statement->time = now;
    ended_.splice(ended_.end(), running_, statement);
    if (ended_.size() > most_statements) {
        last_forgotten_ = ended_.front().time;
        ended_.pop_front();
    }
    return ended_.back().names;
}

RecentDdl::Names RecentDdl::end_overdue(Deadline now) {
    Names names;
    while (!running_.empty() &&
           (running_.size() > most_statements || running_.front().time + longest_statement <= now)) {
        names.merge(end(running_.begin(), now));
    }
    return names;
}

bool RecentDdl::touches(const ObjectName& table, Deadline since, const std::string& except_key) const {
    const auto holders = table.holders();
    const auto names_it = [&](const Statement& statement) {
        const auto is_named = [&](const ObjectName& name) { return statement.names.contains(name); };
        return statement.key != except_key && std::ranges::any_of(holders, is_named);
    };
    for (auto statement = ended_.rbegin(); statement != ended_.rend() && statement->time >= since;
         ++statement) {
        if (names_it(*statement)) {
            return true;
        }
    }
    return last_forgotten_ >= since || std::ranges::any_of(running_, names_it);
}

}  // namespace firn::proxy::shadow
