#include "proxy/base/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "proxy/base/guarded.hpp"

namespace firn::proxy {
namespace {

/// The registry checks a name each time that it is asked for it, which is too slow for every statement.
template <typename Kind>
class Families {
public:
    prometheus::Family<Kind>& of(const Metric& metric, prometheus::Registry& registry) {
        const auto known = known_.lock();
        prometheus::Family<Kind>*& family = (*known)[metric.name];
        if (family == nullptr) {
            prometheus::detail::Builder<Kind> builder;
            family =
                &builder.Name(std::string(metric.name)).Help(std::string(metric.help)).Register(registry);
        }
        return *family;
    }

private:
    Guarded<std::map<std::string_view, prometheus::Family<Kind>*>> known_;
};

}  // namespace

struct Metrics::State {
    prometheus::Registry registry;
    Families<prometheus::Counter> counters;
    Families<prometheus::Gauge> gauges;
    Families<prometheus::Histogram> histograms;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}

Metrics::~Metrics() = default;

void Metrics::add(const Metric& metric, const Labels& labels, double amount) {
    state_->counters.of(metric, state_->registry).Add(labels).Increment(amount);
}

void Metrics::set(const Metric& metric, const Labels& labels, double value) {
    state_->gauges.of(metric, state_->registry).Add(labels).Set(value);
}

void Metrics::observe_seconds(const Metric& metric, double seconds) {
    static const prometheus::Histogram::BucketBoundaries buckets = {
        0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 10};
    state_->histograms.of(metric, state_->registry).Add({}, buckets).Observe(seconds);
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
