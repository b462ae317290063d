// What weak_dependency and clock_chained share: which job's output a run starts from.
#pragma once

#include "advisor/workload/workload.hpp"

namespace firn::advisor {

struct Handover {
    const Run* run = nullptr;
    const Run* upstream = nullptr;  ///< The last write, to any of the job's inputs, that began before it.
    Millis others_ready = 0;        ///< When its other inputs were last written. 0 if they were not.

    Millis gap() const { return run->start - upstream->end; }
};

/// A table that a job reads, directly or through views that the history defines.
struct Dependency {
    const Table* table = nullptr;
    bool is_only_left_joined = false;
    bool is_read_only_to_join = false;
};

/// For the input that is usually written last before the job runs. Inputs that are written far more often
/// than the job runs are feeds, which nothing waits for.
struct Handovers {
    Dependency input;
    std::vector<Handover> list;
};

/// Unset unless the job builds a table from a query, and follows one input in most of three runs or more.
std::optional<Handovers> handovers_to(const Job& job);

}  // namespace firn::advisor
