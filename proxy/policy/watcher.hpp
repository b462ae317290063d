// Keeps a running proxy's policies in step with their folder.
#pragma once

#include "proxy/base/log.hpp"
#include "proxy/base/metrics.hpp"
#include "proxy/policy/loader.hpp"

namespace firn::proxy::policy {

/// It compares contents, so it also sees Kubernetes swap the link behind a mounted ConfigMap.
class Watcher {
public:
    Watcher(std::string folder, Log& log, Metrics& metrics)
        : folder_(std::move(folder)), log_(log), metrics_(metrics) {}

    /// Throws, with every error, if the policies cannot be used.
    PolicySet load_at_start();
    /// Call it about once a second. Unset if nothing has changed, or if the new files have an error.
    std::optional<PolicySet> reload(bool at_once);

private:
    PolicySet accept(Loaded loaded);

    const std::string folder_;
    Log& log_;
    Metrics& metrics_;
    std::string seen_;
    std::string tried_;
    std::string version_;
    bool has_policies_ = false;
};

}  // namespace firn::proxy::policy
