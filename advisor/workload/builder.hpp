#pragma once

#include <unordered_map>
#include <unordered_set>

#include "advisor/workload/workload.hpp"

namespace firn::advisor {

class Statement;

/// Takes records in any order, and keeps no text: a statement is parsed only if its job is new.
class WorkloadBuilder {
public:
    void add(const Record& record);
    /// `default_auto_suspend` serves the warehouses whose setting the history does not show.
    Workload finish(Millis default_auto_suspend) &&;

private:
    Job& job_of(const Record& record, const Statement& statement);
    Warehouse& warehouse_named(std::string_view name);
    const std::string* label(std::string text);
    void note_warehouse_change(const Record& record, const Statement& statement);

    Workload workload_;
    std::unordered_map<std::string, Job*> jobs_;
    std::unordered_map<std::string, Warehouse*> warehouses_;
    std::unordered_map<std::string, const std::string*> labels_;
    std::unordered_set<std::uint64_t> seen_;
};

}  // namespace firn::advisor
