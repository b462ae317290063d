#include "advisor/workload/origins.hpp"

#include <algorithm>

namespace firn::advisor {

std::vector<std::string> containers_of(const std::string& name) {
    std::vector<std::string> containers;
    for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
        containers.push_back(name.substr(0, dot));
    }
    return containers;
}

void Origins::add(const std::vector<std::pair<std::string, std::string>>& changes) {
    for (const auto& [container, origin] : changes) {
        // Where only one of them has its database, names would grow without end.
        if (std::ranges::count(container, '.') == std::ranges::count(origin, '.')) {
            changes_.emplace(container, origin);
        }
    }
}

std::set<std::string> Origins::of(std::vector<std::string> names) const {
    std::set<std::string> found;
    for (std::vector<std::string> waiting = std::move(names); !waiting.empty();) {
        const std::string later = std::move(waiting.back());
        waiting.pop_back();
        for (const std::string& container : containers_of(later)) {
            auto change = changes_.lower_bound({container, ""});
            for (; change != changes_.end() && change->first == container; ++change) {
                const std::string earlier = change->second + later.substr(container.size());
                if (found.insert(earlier).second) {
                    waiting.push_back(earlier);
                }
            }
        }
    }
    return found;
}

}  // namespace firn::advisor
