#pragma once

#include <firn/rewriter.hpp>
#include <string>
#include <vector>

namespace firn::cli {

struct FileActions {
    bool explain = false;
    bool diff = false;
    bool check = false;
    bool write = false;
};

/// Rewrites files, the .sql files under folders, or "-". Returns the exit status.
int rewrite_files(const std::vector<std::string>& paths, const Options& options, FileActions actions);

}  // namespace firn::cli
