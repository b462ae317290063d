#include "cli/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <sstream>

#include "proxy/ledger/location.hpp"

namespace firn::cli {

namespace fs = std::filesystem;

namespace {

bool is_database(const fs::path& path) {
    constexpr std::string_view signature = "SQLite format 3";
    std::string start(signature.size(), '\0');
    if (std::error_code absent; fs::is_regular_file(path, absent)) {
        std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    }
    return start == signature;
}

}  // namespace

std::string read_file(const fs::path& path) {
    std::ostringstream text;
    if (path == "-") {
        text << std::cin.rdbuf();
        return std::move(text).str();
    }
    const std::ifstream file(path, std::ios::binary);
    if (!file || fs::is_directory(path)) {
        throw std::system_error(file ? EISDIR : errno, std::generic_category(),
                                "cannot read " + path.string());
    }
    text << file.rdbuf();
    return std::move(text).str();
}

void write_file(const fs::path& path, const std::string& text) {
    if (is_database(path)) {
        throw std::invalid_argument(path.string() + " is a database, perhaps the ledger: give another file");
    }
    std::ofstream file(path, std::ios::binary);
    file << text;
    file.close();
    if (!file) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
    }
    std::cerr << "firn: wrote " << path.string() << '\n';
}

void spare_the_ledger(std::string_view flag, const fs::path& path, const std::string& state) {
    if (proxy::ledger::Location(state).is_kept_in(path)) {
        throw std::invalid_argument(std::string(flag) + " would overwrite the ledger: give another file");
    }
}

void replace_file(const fs::path& path, std::string_view text) {
    const fs::path target = fs::canonical(path);
    const fs::path draft = target.string() + ".firn-" + std::to_string(getpid());
    std::ofstream file(draft, std::ios::binary);
    file << text;
    file.close();
    if (!file) {
        const int cause = errno;
        std::error_code ignored;
        fs::remove(draft, ignored);
        throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
    }
    fs::permissions(draft, fs::status(target).permissions());
    fs::rename(draft, target);
}

std::shared_ptr<const Catalog> load_catalog(const fs::path& path) {
    try {
        auto catalog = Catalog::from_csv(read_file(path));
        if (catalog->table_count() == 0) {
            throw CatalogError("it has a header but no rows");
        }
        return catalog;
    } catch (const CatalogError& error) {
        throw CatalogError(path.string() + ": " + error.what());
    }
}

}  // namespace firn::cli
