#include "proxy/routing/session_state.hpp"

#include "proxy/routing/codes.hpp"

namespace firn::proxy::routing {
namespace {

/// A statement that its client gave up on never ends here.
constexpr std::size_t max_in_flight = 32;
constexpr std::chrono::minutes rest_after_refusal{5};

}  // namespace

void SessionState::begin(const std::string& key, InFlight statement) {
    const Effects& effects = statement.effects;
    if (effects.reads_last_query_id) {
        stop_routing(codes::last_query_id);
    }
    if (effects.choice != Choice::none) {
        stop_routing(codes::client_chose);
    }
    if (effects.choice != Choice::none || effects.calls_procedure) {
        for (auto& [other_key, other] : in_flight_) {
            other.on_failure = nullptr;  // This one's choice must stand, even if that one fails.
        }
    }
    if (effects.begins_transaction) {
        in_transaction_ = true;
        for (auto& [other_key, other] : in_flight_) {
            other.effects.ends_transaction = false;  // It may end an earlier one.
        }
    }
    if (in_flight_.size() >= max_in_flight) {
        stop_routing(codes::lost_track);
        in_flight_.clear();
    }
    in_flight_[key] = std::move(statement);
}

std::optional<InFlight> SessionState::end(const std::string& key, bool succeeded) {
    auto node = in_flight_.extract(key);
    if (node.empty()) {
        return std::nullopt;
    }
    if (succeeded && node.mapped().effects.ends_transaction) {
        in_transaction_ = false;
    }
    return std::move(node.mapped());
}

void SessionState::set_on_failure(const std::string& key, std::function<void()> action) {
    if (const auto found = in_flight_.find(key); found != in_flight_.end()) {
        found->second.on_failure = std::move(action);
    }
}

void SessionState::note_way_back_refused(const std::string& role) {
    stop_routing(codes::refused);
    refused_role_ = role;
    refused_until_ = Clock::now() + rest_after_refusal;
}

bool SessionState::may_try_way_back(const std::string& role, const snowflake::Parameters& parameters) const {
    if (!refused_role_) {
        return true;
    }
    const bool may_abort =
        parameters.transaction_abort_on_error && (in_transaction_ || parameters.autocommit_off);
    return !may_abort && (role != refused_role_ || Clock::now() >= refused_until_);
}

void SessionState::note_other_replica(const std::string& login_warehouse) {
    stop_routing(codes::lost_track);
    in_transaction_ = true;
    if (!login_warehouse.empty()) {
        visited_.insert(login_warehouse);
    }
}

void SessionState::stop_routing(std::string_view code) {
    if (stopped_.empty()) {
        stopped_ = code;
    }
}

std::string_view SessionState::obstacle() const {
    if (!stopped_.empty()) {
        return stopped_;
    }
    if (in_transaction_) {
        return codes::transaction;
    }
    return in_flight_.size() > 1 ? codes::in_flight : std::string_view();
}

void SessionState::moving_to(const std::string& warehouse) {
    warehouse_.reset();
    visited_.insert(warehouse);
}

bool SessionState::moved_by_client(const std::string& reported) {
    if (!warehouse_ || reported == *warehouse_) {
        return false;
    }
    // USE ROLE can leave a session with no warehouse, and a late reply can report one that firn has left.
    if (reported.empty() || visited_.contains(reported)) {
        warehouse_.reset();
        return false;
    }
    stop_routing(codes::client_chose);
    return true;
}

}  // namespace firn::proxy::routing
