// Where the tables of a database or schema came from, by clones, swaps and renames.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace firn::advisor {

/// Each part of a dotted name up to a dot: a table's database, and its schema in that.
std::vector<std::string> containers_of(const std::string& name);

class Origins {
public:
    /// From a container to the one whose tables it gets.
    void add(const std::vector<std::pair<std::string, std::string>>& changes);
    /// Every name that these tables may have had, however many steps ago.
    std::set<std::string> of(std::vector<std::string> names) const;

private:
    std::set<std::pair<std::string, std::string>> changes_;
};

}  // namespace firn::advisor
