#include "proxy/policy/watcher.hpp"

#include <stdexcept>
#include <utility>

#include "proxy/base/text.hpp"

namespace firn::proxy::policy {
namespace {

constexpr Metric reloads{"firn_policy_reloads_total", "Attempts to load changed policies, by result."};
constexpr Metric broken{"firn_policy_broken",
                        "1 while the policy folder has an error and older policies apply."};

}  // namespace

PolicySet Watcher::load_at_start() {
    seen_ = tried_ = folder_stamp(folder_);
    Loaded loaded = load_folder(folder_);
    if (!loaded.errors.empty()) {
        throw std::runtime_error("the policies cannot be used:\n" + join(loaded.errors, "\n"));
    }
    return accept(std::move(loaded));
}

std::optional<PolicySet> Watcher::reload(bool at_once) {
    // A folder that is still being written could be valid and yet incomplete, so it must hold still first.
    const std::string before = std::exchange(seen_, folder_stamp(folder_));
    if (seen_ == tried_ || (seen_ != before && !at_once)) {
        return std::nullopt;
    }
    Loaded loaded = load_folder(folder_);
    if (folder_stamp(folder_) != seen_) {
        return std::nullopt;
    }
    tried_ = seen_;
    if (loaded.errors.empty() && has_policies_ && loaded.policies.policies().empty()) {
        loaded.errors.push_back(folder_ + ": holds no .yaml file any more; to stop firn acting, pause it");
    }
    json::Object fields;
    fields.string("what", "policies");
    if (!loaded.errors.empty()) {
        fields.string("cause", join(loaded.errors, "\n")).string("policy_version", version_);
        log_.event(Level::error, "reload_failed", fields);
        metrics_.add(reloads, {{"result", "failed"}});
        metrics_.set(broken, {}, 1);
        return std::nullopt;
    }
    log_.event(Level::info, "reloaded", fields.string("policy_version", loaded.policies.version()));
    metrics_.add(reloads, {{"result", "loaded"}});
    return accept(std::move(loaded));
}

PolicySet Watcher::accept(Loaded loaded) {
    for (const std::string& warning : loaded.warnings) {
        log_.event(Level::warning, "policy_warning", json::Object().string("message", warning));
    }
    metrics_.set(broken, {}, 0);
    version_ = loaded.policies.version();
    has_policies_ = !loaded.policies.policies().empty();
    return std::move(loaded.policies);
}

}  // namespace firn::proxy::policy
