#include "advisor/findings/finding.hpp"

#include <algorithm>

#include "advisor/facts/statement.hpp"

namespace firn::advisor {

std::string subject_of(const Job& job) {
    return job.target != nullptr ? job.target->name : job.shape;
}

std::string describe_runs(const Runs& runs) {
    const auto period = schedule_of(runs);
    return fill("{}, typically {} each{}",
                {format::count(runs.size(), "run"), format::duration(median(runs, &Run::execution)),
                 period ? ", every " + format::duration(*period) : ""});
}

std::string describe_size(const Runs& writes) {
    std::vector<std::string> parts;
    if (const double rows = rows_written(writes); rows > 1) {
        parts.push_back(format::count(rows, "row"));
    }
    if (const double bytes = median(writes, &Run::bytes_written); bytes > 0) {
        parts.push_back(format::bytes(bytes));
    }
    return parts.empty() ? "an amount that the export does not show" : join(parts, " and ");
}

std::string describe_spill(const Runs& runs) {
    return fill(
        "A run typically spills {} to local disk and {} to remote storage.",
        {format::bytes(median(runs, &Run::local_spill)), format::bytes(median(runs, &Run::remote_spill))});
}

bool is_large(const Runs& writes) {
    constexpr double many_rows = 10e6;
    return rows_written(writes) >= many_rows || median(writes, &Run::bytes_written) >= gigabyte;
}

std::string warehouse_of(const Run& run) {
    return run.warehouse == nullptr || run.warehouse->name.empty() ? "<warehouse>"
                                                                   : sql_name(run.warehouse->name);
}

std::string with_suffix(const std::string& name, std::string_view suffix) {
    return std::string(name).insert(name.size() - (name.ends_with('"') ? 1 : 0), suffix);
}

std::string task_schedule(Millis period) {
    return fill("'{} MINUTE'", {std::to_string(std::max<Millis>((period + minute / 2) / minute, 1))});
}

}  // namespace firn::advisor
