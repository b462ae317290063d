#include "proxy/ledger/location.hpp"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "proxy/base/text.hpp"
#include "proxy/ledger/postgres/connection.hpp"
#include "proxy/ledger/sql/schema.hpp"
#include "proxy/ledger/sqlite/connection.hpp"

namespace firn::proxy::ledger {
namespace {

constexpr std::size_t none = std::string_view::npos;

bool is_postgres_url(std::string_view state) {
    return state.starts_with("postgresql://") || state.starts_with("postgres://");
}

/// What `state` seems to be in place of a folder's name, or nothing.
std::string_view slip_in(const std::string& state) {
    static const std::regex connection_string(R"(^(host|hostaddr|port|user|dbname|service) ?=)");
    static const std::regex address(R"(^[^/]{1,320}:\d{1,5}/)");
    if (std::regex_search(state, connection_string) || std::regex_search(state, address)) {
        return "the address of a database";
    }
    const bool is_unexpanded = state.find_first_of("~$\"'") == 0 || state.find("${") != none;
    return is_unexpanded ? "a name that a shell was meant to expand" : "";
}

bool is_folder_without(const std::string& folder, const std::string& file) {
    std::error_code unreachable;
    return std::filesystem::is_directory(folder, unreachable) &&
           !std::filesystem::exists(file, unreachable) && !unreachable;
}

}  // namespace

bool names_a_server(std::string_view text) {
    const auto is_password_key = [](std::string_view word) {
        return word == "password" || word.starts_with("password=");
    };
    const bool is_url_or_has_key =
        text.find("://") != none || std::ranges::any_of(split(text, ' '), is_password_key);
    return is_postgres_url(text) || (is_url_or_has_key && may_hold_a_password(text));
}

bool may_hold_a_password(std::string_view state) {
    return state.find("password=") != none || state.find("password =") != none ||
           state.find('@', state.find(':')) != none;
}

Location::Location(std::string state)
    : state_(std::move(state)),
      is_shared_(is_postgres_url(state_)),
      name_(is_shared_ ? postgres::name_of(state_) : state_) {
    if (state_.empty()) {
        throw std::invalid_argument("--state is empty");
    }
    // Taken for a folder, such text would put its password into messages and onto the disk.
    if (!is_shared_ && (state_.find(":/") != none || may_hold_a_password(state_))) {
        throw std::invalid_argument("--state must be a folder, or a URL that starts with postgresql://");
    }
    // Replicas would each make a ledger of their own, and share no kill switch.
    const std::string slip(is_shared_ ? "" : slip_in(state_));
    if (std::error_code unreachable; !slip.empty() && !std::filesystem::is_directory(state_, unreachable)) {
        throw std::invalid_argument(
            "--state must be a folder, or a URL that starts with postgresql://, but looks like " + slip +
            ". If it is meant as a folder, create that first");
    }
}

std::string Location::full_name() const {
    std::error_code unreachable;
    return is_shared_ ? name_ : std::filesystem::absolute(name_, unreachable).string();
}

bool Location::is_kept_in(const std::filesystem::path& file) const {
    const auto resolved = [](const std::filesystem::path& path) {
        std::error_code unreachable;
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unreachable), unreachable);
    };
    const std::filesystem::path wanted = resolved(file);
    const auto is_wanted = [&](const char* ending) { return resolved(sqlite_file() + ending) == wanted; };
    return !is_shared_ && !wanted.empty() && std::ranges::any_of(std::array{"", "-wal", "-shm"}, is_wanted);
}

std::unique_ptr<Database> Location::connect(Access access) const {
    return is_shared_ ? postgres::connect(state_)
                      : sqlite::connect(sqlite_file(), access != Access::read_only);
}

std::unique_ptr<Store> Location::open(Access access) const {
    if (access == Access::read_only && !is_shared_ && is_folder_without(state_, sqlite_file())) {
        throw no_ledger_in(name_);
    }
    std::unique_ptr<Database> database = connect(access);
    if (access == Access::existing && database->version() == 0) {
        throw no_ledger_in(name_);
    }
    if (access != Access::read_only) {
        migrate(*database, all_migrations());
    } else {
        require_current(*database, all_migrations());
    }
    return std::make_unique<Store>(std::move(database));
}

}  // namespace firn::proxy::ledger
