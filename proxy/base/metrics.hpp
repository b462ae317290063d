// Prometheus metrics with labels. A module names its own, and they appear in /metrics once they are used:
//
//     constexpr Metric trials{"firn_trials_total", "Trials that were run."};
//     counters.metrics.add(trials, {{"team", team}});
//
// A label's value must come from a fixed set or from the policies, never from a client.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace prometheus {
class Counter;
}

namespace firn::proxy {

/// Both texts must be literals.
struct Metric {
    std::string_view name;
    std::string_view help;
};

using Labels = std::map<std::string, std::string>;
/// Labels written in a call, which cost no copy.
using LabelViews = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// A value that is kept elsewhere and read at each scrape: a counter if its name ends in _total.
struct Sample {
    Metric metric;
    double value = 0;
    Labels labels;
};

/// One series, for a caller that adds to it too often to look it up each time. It lasts as its Metrics do.
class Counter {
public:
    explicit Counter(prometheus::Counter& series) : series_(&series) {}
    void add(double amount = 1) const;

private:
    prometheus::Counter* series_;
};

/// Any thread may call it.
class Metrics {
public:
    Metrics();
    ~Metrics();

    /// To a counter.
    void add(const Metric& metric, LabelViews labels = {}, double amount = 1);
    Counter counter(const Metric& metric, LabelViews labels);
    /// A gauge.
    void set(const Metric& metric, LabelViews labels, double value);
    /// In a histogram from 50 microseconds to 10 seconds.
    void observe_seconds(const Metric& metric, double seconds);

    /// Prometheus' text format. Samples of one name must be adjacent.
    std::string exposition(const std::vector<Sample>& samples) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace firn::proxy
