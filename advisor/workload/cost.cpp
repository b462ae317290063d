#include "advisor/workload/cost.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "advisor/text/format.hpp"

namespace firn::advisor {
namespace {

constexpr Millis never = std::numeric_limits<Millis>::max() / 2;

/// A run begins or ends its time on a cluster.
struct Event {
    Millis time = 0;
    bool begins = false;
    std::size_t run = 0;

    auto operator<=>(const Event&) const = default;
};

using Timeline = std::vector<Event>;

struct Charge {
    double busy = 0;
    double idle = 0;
    bool woke = false;
    const Run* ended_before = nullptr;
    Millis keeps_awake_until = 0;
};

/// One for each cluster, in order.
std::map<int, Timeline> timelines_of(const Runs& runs) {
    std::map<int, Timeline> timelines;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        const Run& run = *runs[i];
        timelines[run.cluster].push_back({run.end - std::max<Millis>(run.execution, 1), true, i});
        timelines[run.cluster].push_back({run.end, false, i});
    }
    for (auto& [cluster, timeline] : timelines) {
        std::ranges::sort(timeline);
    }
    return timelines;
}

/// The shortest usual setting that best explains which pauses ended in a wait for the warehouse to resume.
std::optional<Millis> infer_auto_suspend(const Runs& runs) {
    constexpr Millis usual_minutes[] = {1, 2, 3, 5, 10, 15, 20, 30, 60};
    constexpr double most_unexplained = 0.2;
    std::vector<std::pair<Millis, bool>> pauses;
    Millis busy_until = 0;
    for (const Run* run : runs) {
        if (busy_until != 0 && run->start - busy_until > minute) {
            pauses.emplace_back(run->start - busy_until, run->waited_for_resume);
        }
        busy_until = std::max(busy_until, run->end);
    }
    if (std::ranges::none_of(runs, &Run::waited_for_resume) || pauses.empty()) {
        return std::nullopt;
    }
    const auto resumes = static_cast<double>(std::ranges::count_if(pauses, &std::pair<Millis, bool>::second));
    std::optional<Millis> best;
    double fewest = most_unexplained * static_cast<double>(pauses.size());
    for (const Millis minutes : usual_minutes) {
        double too_soon = 0;
        double never_came = 0;
        for (const auto& [length, resumed] : pauses) {
            too_soon += resumed && length <= minutes * minute ? 1 : 0;
            never_came += !resumed && length > minutes * minute ? 1 : 0;
        }
        if (too_soon + never_came < fewest && too_soon <= most_unexplained * resumes) {
            fewest = too_soon + never_came;
            best = minutes * minute;
        }
    }
    return best;
}

class Meter {
public:
    /// `settings` begins with one that holds from the start of time.
    Meter(const Warehouse& warehouse, std::vector<Warehouse::Setting> settings, Millis history_end)
        : warehouse_(warehouse), settings_(std::move(settings)), history_end_(history_end) {
        charges.resize(warehouse.runs.size());
        for (const auto& [cluster, timeline] : timelines_of(warehouse.runs)) {
            is_extra_cluster_ = cluster > 1;
            follow(timeline);
        }
    }

    Bill bill;
    std::vector<Charge> charges;

private:
    void follow(const Timeline& timeline) {
        // What a run would have paid had it been running since the start, so each pays a difference.
        double paid_by_each = 0;
        double credits_per_milli = 0;
        int running = 0;
        const Event* previous = nullptr;
        const Run* last_to_end = nullptr;
        for (const Event& event : timeline) {
            if (running > 0) {
                const Millis span = event.time - previous->time;
                paid_by_each += static_cast<double>(span) * credits_per_milli / running;
                bill.credits += static_cast<double>(span) * credits_per_milli;
                bill.busy += span;
                bill.awake += span;
            } else if (previous == nullptr || !stays_awake(*previous, &event)) {
                resumed_at_ = event.time;
                charges[event.run].woke = true;
            }
            if (event.begins) {
                credits_per_milli = warehouse_.runs[event.run]->credits_per_hour / static_cast<double>(hour);
            } else {
                charges[event.run].ended_before = std::exchange(last_to_end, warehouse_.runs[event.run]);
                charges[event.run].keeps_awake_until = suspension_after(event.time);
            }
            running += event.begins ? 1 : -1;
            charges[event.run].busy += event.begins ? -paid_by_each : paid_by_each;
            previous = &event;
        }
        stays_awake(*previous, nullptr);
    }

    /// Charges the idle time after `last` to its run.
    bool stays_awake(const Event& last, const Event* next) {
        const Millis sleeps_at = suspension_after(last.time);
        const bool is_awake = next != nullptr && next->time < sleeps_at;
        Millis until = is_awake ? next->time : std::max(sleeps_at, resumed_at_ + minimum_billed);
        if (sleeps_at == never && next == nullptr) {
            until = std::max(history_end_, last.time);
        }
        const double credits = static_cast<double>(until - last.time) *
                               warehouse_.runs[last.run]->credits_per_hour / static_cast<double>(hour);
        charges[last.run].idle += credits;
        bill.credits += credits;
        bill.idle_credits += credits;
        bill.awake += until - last.time;
        return is_awake;
    }

    Millis suspension_after(Millis idle_since) const {
        // Extra clusters stop when the load falls, whatever the setting.
        constexpr Millis extra_cluster_lingers = 2 * minute;
        const auto setting = std::ranges::upper_bound(settings_, idle_since, {}, &Warehouse::Setting::since);
        Millis time = setting[-1].auto_suspend == 0 ? never : idle_since + setting[-1].auto_suspend;
        if (setting != settings_.end() && setting->auto_suspend != 0 && setting->since < time) {
            time = std::max(setting->since, idle_since + setting->auto_suspend);
        }
        const auto by_hand = std::ranges::lower_bound(warehouse_.suspensions, idle_since);
        time = by_hand != warehouse_.suspensions.end() ? std::min(time, *by_hand) : time;
        return is_extra_cluster_ ? std::min(time, idle_since + extra_cluster_lingers) : time;
    }

    const Warehouse& warehouse_;
    std::vector<Warehouse::Setting> settings_;
    Millis history_end_;
    Millis resumed_at_ = 0;
    bool is_extra_cluster_ = false;
};

}  // namespace

void charge(Warehouse& warehouse, const std::vector<Run*>& runs, Millis default_auto_suspend,
            Millis history_end) {
    warehouse.runs.assign(runs.begin(), runs.end());
    std::ranges::sort(warehouse.settings, {}, &Warehouse::Setting::since);
    std::ranges::sort(warehouse.suspensions);

    // Until the history first states the setting, it is inferred or assumed.
    Runs unstated = warehouse.runs;
    if (!warehouse.settings.empty()) {
        std::erase_if(unstated, [&](const Run* run) { return run->start > warehouse.settings[0].since; });
    }
    const std::optional<Millis> inferred = infer_auto_suspend(unstated);
    std::vector<Warehouse::Setting> settings{{0, inferred.value_or(default_auto_suspend)}};
    settings.insert(settings.end(), warehouse.settings.begin(), warehouse.settings.end());
    warehouse.auto_suspend = settings.back().auto_suspend;
    warehouse.basis = settings.size() > 1 ? Warehouse::Basis::stated
                      : inferred          ? Warehouse::Basis::inferred
                                          : Warehouse::Basis::assumed;

    const Meter meter(warehouse, std::move(settings), history_end);
    warehouse.bill = meter.bill;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        runs[i]->busy_credits = meter.charges[i].busy;
        runs[i]->idle_credits = meter.charges[i].idle;
        runs[i]->woke_warehouse = meter.charges[i].woke;
        runs[i]->ended_before = meter.charges[i].ended_before;
        runs[i]->keeps_awake_until = meter.charges[i].keeps_awake_until;
    }
}

Bill bill_with(const Warehouse& warehouse, Millis auto_suspend) {
    return Meter(warehouse, {{0, auto_suspend}}, 0).bill;
}

void StoppedRuns::add(const Runs& runs) {
    for (const Run* run : runs) {
        earlier_.try_emplace(run, run->ended_before);
    }
}

const Run* StoppedRuns::last_kept_before(const Run& run) {
    const Run* kept = run.ended_before;
    Runs passed;
    for (auto found = earlier_.find(kept); found != earlier_.end(); found = earlier_.find(kept)) {
        passed.push_back(kept);
        kept = found->second;
    }
    for (const Run* stopped : passed) {
        earlier_[stopped] = kept;
    }
    return kept;
}

double StoppedRuns::idle_credits_saved(const Runs& runs) {
    double saved = 0;
    for (const Run* run : runs) {
        const Run* kept = run->idle_credits > 0 ? last_kept_before(*run) : nullptr;
        const Millis awake_anyway =
            kept != nullptr ? std::max<Millis>(kept->keeps_awake_until - run->end, 0) : 0;
        saved += std::max(
            run->idle_credits - static_cast<double>(awake_anyway) * run->credits_per_hour / hour, 0.0);
    }
    return saved;
}

std::string describe_auto_suspend(const Warehouse& warehouse) {
    constexpr std::string_view bases[] = {"set in the history", "inferred from resume waits", "assumed"};
    return fill("{} ({})", {warehouse.auto_suspend == 0 ? "never" : format::duration(warehouse.auto_suspend),
                            bases[static_cast<int>(warehouse.basis)]});
}

}  // namespace firn::advisor
