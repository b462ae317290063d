#include "advisor/workload/tables.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "advisor/text/format.hpp"
#include "advisor/workload/origins.hpp"

namespace firn::advisor {
namespace {

/// The model's name, if this is one of dbt's `<model>__dbt_tmp` relations.
std::optional<std::string> dbt_model_of(const std::string& name) {
    const std::size_t suffix = to_upper(name).rfind("__DBT_TMP");
    if (suffix == std::string::npos || suffix <= name.size() - last_part(name).size()) {
        return std::nullopt;
    }
    return name.substr(0, suffix) + (name.ends_with('"') ? "\"" : "");
}

class Linker {
public:
    explicit Linker(Workload& workload) : workload_(workload) {}

    void run() {
        index_names();
        find_promotions();
        for (Job& job : workload_.jobs) {
            link_target(job);
            link_inputs(job);
        }
        for (const Run& run : workload_.runs) {
            if (run.succeeded && run.job->target != nullptr) {
                add_write(run);
            } else if (run.succeeded && run.job->facts.verb == Verb::drop && !run.job->facts.task) {
                add_drop(run);
            }
        }
        adopt_staged_logic();
        find_other_readers();
    }

private:
    void index_names() {
        for (const Job& job : workload_.jobs) {
            by_last_part_[std::string(last_part(job.facts.target))].insert(job.facts.target);
            for (const Read& read : job.facts.reads) {
                by_last_part_[std::string(last_part(read.table))].insert(read.table);
            }
            if (job.facts.verb == Verb::create_table_as || job.facts.verb == Verb::create_empty_table ||
                job.facts.verb == Verb::create_view) {
                created_.insert(job.facts.target);
            } else if (job.facts.verb == Verb::truncate || job.facts.overwrites) {
                emptied_.insert(job.facts.target);
            }
        }
    }

    /// A name that lacks its database or schema means the one fuller name that fits it, if there is one.
    std::string completed(const std::string& name) {
        std::vector<std::string> fuller;
        if (std::ranges::count(name, '.') < 2) {
            for (const std::string& other : by_last_part_[std::string(last_part(name))]) {
                if (other.ends_with("." + name) && std::ranges::count(other, '.') == 2) {
                    fuller.push_back(other);
                }
            }
        }
        if (fuller.size() > 1) {
            unplaced_.emplace(last_part(name));
        }
        return fuller.size() == 1 ? fuller.front() : name;
    }

    void find_promotions() {
        std::set<std::string> rename_targets;
        for (const Job& job : workload_.jobs) {
            if (job.facts.verb == Verb::rename) {
                rename_targets.insert(job.facts.other_name);
            }
        }
        const auto is_staged = [&](const std::string& name) {
            return created_.contains(name) || emptied_.contains(name);
        };
        for (const Job& job : workload_.jobs) {
            const std::string& first = job.facts.target;
            const std::string& other = job.facts.other_name;
            // A rename that adds a suffix puts the old table aside.
            const bool is_put_aside = rename_targets.contains(first) || other.starts_with(first);
            if (job.facts.verb == Verb::rename && created_.contains(first) && !is_put_aside) {
                becomes_[first] = other;
            } else if (job.facts.verb == Verb::swap) {
                // If both or neither are built here, the staging table is the one with a suffix or prefix.
                const bool first_is_staging =
                    is_staged(first) == is_staged(other) ? first.size() > other.size() : is_staged(first);
                becomes_[first_is_staging ? first : other] = first_is_staging ? other : first;
            }
        }
    }

    Table& table_named(const std::string& written) {
        Table*& known = by_written_name_[written];
        if (known == nullptr) {
            const auto promoted = becomes_.find(written);
            const std::string name = completed(
                promoted != becomes_.end() ? promoted->second : dbt_model_of(written).value_or(written));
            Table*& table = tables_[name];
            table = table != nullptr ? table : &workload_.tables.emplace_back(name);
            known = table;
        }
        return *known;
    }

    void link_target(Job& job) {
        const Facts& facts = job.facts;
        job.logic = &facts;
        if (facts.target.empty() || facts.verb == Verb::alter_warehouse || job.runs.empty()) {
            return;
        }
        Table& table = table_named(facts.target);
        table.is_stream |= facts.verb == Verb::create_stream;
        table.cluster_by.insert(table.cluster_by.end(), facts.cluster_by.begin(), facts.cluster_by.end());
        if (facts.task) {
            table.task.follows_task |= facts.task->follows_task;
            table.task.waits_for_stream |= facts.task->waits_for_stream;
            return;
        }
        if (!defines_contents(facts.verb)) {
            return;
        }
        job.target = &table;
        job.stages_increment = !becomes_.contains(facts.target) && dbt_model_of(facts.target);
        table.writers.push_back(&job);
        if (facts.verb == Verb::create_empty_table && !facts.target_columns.empty()) {
            table.declared_columns = facts.target_columns;
        }
    }

    void link_inputs(Job& job) {
        for (const Read& read : job.facts.reads) {
            Table& table = table_named(read.table);
            if (&table == job.target) {
                job.reads_own_target = true;
            } else if (job.facts.task) {
                table.may_have_other_readers |= read.table != job.facts.target;
            } else {
                job.inputs.push_back({&table, &read});
                table.readers.push_back(&job);
            }
        }
    }

    void add_write(const Run& run) {
        const Job& job = *run.job;
        const Verb verb = job.facts.verb;
        Table& table = table_named(job.facts.target);
        const Job* previous = table.writes.empty() ? nullptr : table.writes.back()->job;
        if (job.stages_increment) {
            staged_view_[&table] = verb == Verb::create_view ? &job.facts : nullptr;
        } else if (verb == Verb::create_table_as || verb == Verb::create_view ||
                   verb == Verb::create_empty_table) {
            table.is_view = verb == Verb::create_view;
            table.is_temporary = job.facts.is_temporary;
        } else if (job.reads_own_target && staged_view_[&table] != nullptr) {
            logic_[&job] = staged_view_[&table];
        }
        const bool refills =
            verb == Verb::insert_select && previous != nullptr &&
            (previous->facts.verb == Verb::truncate || previous->facts.verb == Verb::create_empty_table);
        if (!job.stages_increment && (verb == Verb::create_table_as || refills ||
                                      (verb == Verb::insert_select && job.facts.overwrites))) {
            table.rebuilds.push_back(&run);
        }
        table.write_cycles += previous == nullptr || run.start - table.writes.back()->end > minute ? 1 : 0;
        table.writes.push_back(&run);
    }

    void add_drop(const Run& run) {
        const std::string& written = run.job->facts.target;
        // Dropping a staging table leaves the table that it stands for.
        if (Table& table = table_named(written); table.name == completed(written)) {
            table.drops.push_back(&run);
        }
    }

    /// A use of a clone, or of a name after a swap, is a use of the table that it came from.
    void find_other_readers() {
        Origins origins;
        for (const Job& job : workload_.jobs) {
            const Facts& facts = job.facts;
            if (job.runs.empty()) {
                continue;
            }
            origins.add(facts.container_origins);
            if (facts.verb == Verb::rename && &table_named(facts.target) != &table_named(facts.other_name)) {
                table_named(facts.target).may_have_other_readers |=
                    !table_named(facts.other_name).readers.empty();
            }
        }
        const std::set<std::string> used = used_by_other_names(origins);
        for (Table& table : workload_.tables) {
            const auto is_shared = [&](const std::string& container) {
                return used.contains(container + ".");
            };
            table.may_have_other_readers |= used.contains(table.name) ||
                                            unplaced_.contains(std::string(last_part(table.name))) ||
                                            std::ranges::any_of(containers_of(table.name), is_shared);
        }
    }

    /// Tables, and shared containers with a dot after them.
    std::set<std::string> used_by_other_names(const Origins& origins) const {
        std::set<std::string> used;
        std::vector<std::string> names;
        for (const Job& job : workload_.jobs) {
            if (!job.facts.shared_container.empty() && !job.runs.empty()) {
                used.insert(job.facts.shared_container + ".");
                names.push_back(job.facts.shared_container + ".");
            }
        }
        for (const Table& table : workload_.tables) {
            const auto is_real = [](const Job* job) { return !job->facts.is_dbt_test; };
            if (table.may_have_other_readers || std::ranges::any_of(table.readers, is_real)) {
                names.push_back(table.name);
            }
        }
        used.merge(origins.of(std::move(names)));
        return used;
    }

    /// The work that dbt stages in a view is done, and paid for, by the statement that reads the view.
    void adopt_staged_logic() {
        for (Job& job : workload_.jobs) {
            if (const auto staged = logic_.find(&job); staged != logic_.end()) {
                job.logic = staged->second;
            }
        }
    }

    Workload& workload_;
    std::unordered_map<std::string, Table*> tables_;
    std::unordered_map<std::string, Table*> by_written_name_;
    std::unordered_map<std::string, std::set<std::string>> by_last_part_;
    std::set<std::string> created_;
    std::set<std::string> emptied_;
    std::set<std::string> unplaced_;
    std::map<std::string, std::string> becomes_;
    std::map<const Table*, const Facts*> staged_view_;
    std::map<const Job*, const Facts*> logic_;
};

}  // namespace

void link_tables(Workload& workload) {
    Linker(workload).run();
}

std::string_view last_part(std::string_view name) {
    bool is_quoted = false;
    for (std::size_t i = name.size(); i-- > 0;) {
        is_quoted ^= name[i] == '"';
        if (name[i] == '.' && !is_quoted) {
            return name.substr(i + 1);
        }
    }
    return name;
}

}  // namespace firn::advisor
