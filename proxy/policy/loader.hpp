// Reads a folder of policy files. `firn policy check` and `firn serve` share it.
#pragma once

#include <string>
#include <vector>

#include "proxy/policy/policy.hpp"

namespace firn::proxy::policy {

/// Errors and warnings read "file:line: message". With any error, `policies` must not be used.
struct Loaded {
    PolicySet policies;
    std::vector<std::string> errors;
    std::vector<std::string> warnings;
};

struct PolicyFile {
    std::string name;
    std::string text;
};

Loaded load_files(const std::vector<PolicyFile>& files);

/// Loads each *.yaml and *.yml file directly in `folder`, except hidden ones.
Loaded load_folder(const std::string& folder);

/// Changes whenever `load_folder` would read something else. It does not parse the files.
std::string folder_stamp(const std::string& folder);

}  // namespace firn::proxy::policy
