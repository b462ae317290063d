// The session parameters that can change what a query returns, so that a trial can run under the client's.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace firn::proxy::snowflake {

constexpr std::size_t longest_parameter = 200;

/// `name` is in upper case.
bool bears_on_results(std::string_view name);

/// Cheap to copy and compare, as a session is for every request.
class ResultParameters {
public:
    /// Ignores any other parameter.
    void set(std::string_view name, std::string_view value);
    std::map<std::string, std::string> values() const;

    bool operator==(const ResultParameters&) const = default;

private:
    /// One for each name that bears on results, in their order.
    using Values = std::vector<std::optional<std::string>>;

    std::shared_ptr<const Values> values_;
};

}  // namespace firn::proxy::snowflake
