#include "proxy/base/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <mutex>
#include <unordered_map>

namespace firn::proxy {
namespace {

/// The registry copies and checks a name and its labels each time that it is asked for them, which is too
/// slow for every statement.
template <typename Kind>
class Series {
public:
    /// `settings` are for a series that is new.
    Kind& of(const Metric& metric, LabelViews labels, prometheus::Registry& registry,
             const auto&... settings) {
        const std::lock_guard lock(mutex_);
        key_ = metric.name;
        for (const auto& [name, value] : labels) {
            key_.push_back('\0');
            key_ += value;
        }
        Kind*& series = known_[key_];
        if (series == nullptr) {
            prometheus::detail::Builder<Kind> builder;
            builder.Name(std::string(metric.name)).Help(std::string(metric.help));
            series = &builder.Register(registry).Add(Labels(labels.begin(), labels.end()), settings...);
        }
        return *series;
    }

private:
    std::mutex mutex_;
    std::string key_;  ///< Kept for its memory.
    std::unordered_map<std::string, Kind*> known_;
};

}  // namespace

void Counter::add(double amount) const {
    series_->Increment(amount);
}

struct Metrics::State {
    prometheus::Registry registry;
    Series<prometheus::Counter> counters;
    Series<prometheus::Gauge> gauges;
    Series<prometheus::Histogram> histograms;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}

Metrics::~Metrics() = default;

void Metrics::add(const Metric& metric, LabelViews labels, double amount) {
    counter(metric, labels).add(amount);
}

Counter Metrics::counter(const Metric& metric, LabelViews labels) {
    return Counter(state_->counters.of(metric, labels, state_->registry));
}

void Metrics::set(const Metric& metric, LabelViews labels, double value) {
    state_->gauges.of(metric, labels, state_->registry).Set(value);
}

void Metrics::observe_seconds(const Metric& metric, double seconds) {
    static const prometheus::Histogram::BucketBoundaries buckets = {
        0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 10};
    state_->histograms.of(metric, {}, state_->registry, buckets).Observe(seconds);
}

std::string Metrics::exposition(const std::vector<Sample>& samples) const {
    using prometheus::MetricType;
    std::vector<prometheus::MetricFamily> families = state_->registry.Collect();
    for (const Sample& sample : samples) {
        const auto [name, help] = sample.metric;
        if (families.empty() || families.back().name != name) {
            const MetricType type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
            families.push_back({std::string(name), std::string(help), type, {}});
        }
        prometheus::ClientMetric& series = families.back().metric.emplace_back();
        series.counter.value = series.gauge.value = sample.value;
        for (const auto& [label, value] : sample.labels) {
            series.label.push_back({label, value});
        }
    }
    return prometheus::TextSerializer().Serialize(families);
}

}  // namespace firn::proxy
