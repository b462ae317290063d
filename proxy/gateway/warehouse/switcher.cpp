#include "proxy/gateway/warehouse/switcher.hpp"

#include "proxy/net/async_mutex.hpp"
#include "proxy/routing/codes.hpp"

namespace firn::proxy::gateway {

namespace codes = routing::codes;
using routing::Choice;
using snowflake::Session;
using State = snowflake::Reply::State;

namespace {

constexpr std::string_view insufficient_privileges = "003001";
/// A driver will not wait for a third USE that times out.
constexpr std::chrono::seconds time_for_second_tries{4};

/// Whether the session is on its own warehouse, as most are. If so, notes which that is, without copying it.
bool is_at_home(const SharedSession& shared, Guarded<routing::SessionState>& state) {
    const auto noted = state.lock();
    const auto open = shared->lock();
    if (!open->session.placement.own_warehouse.empty()) {
        return false;
    }
    noted->is_on(open->session.context.warehouse);
    return true;
}

/// A procedure's USE of a warehouse that firn has visited would look like a late reply, and be undone.
bool may_choose(const routing::Effects& effects, const snowflake::Placement& placement) {
    return effects.choice != Choice::none || (effects.calls_procedure && placement.switched);
}

/// If not, the client may have chosen a warehouse through another replica, and a move would undo that.
bool has_missed_nothing(const Caller& caller) {
    return caller.view.is_current || caller.view.saw_previous;
}

}  // namespace

struct Switcher::Followed {
    Guarded<routing::SessionState> state;
    /// Held while a USE is under way, so that another thread's statement cannot overtake it.
    net::AsyncMutex turn;
    /// Its login was refused the warehouse that firn asked for, and no statement has come since.
    std::atomic<bool> starts_without_warehouse = false;
};

/// One statement's turn at the session.
struct Switcher::Trip {
    const Submission& submission;
    Guarded<routing::SessionState>& state;
    Session session;
    Arrival arrival;
    Deadline began = Clock::now();

    /// There is a way back, and Snowflake has not refused the session.
    bool may_go_on() const { return !session.placement.own_warehouse.empty() && !arrival.refusal; }
    bool is_away() const { return state.lock()->warehouse() != session.placement.own_warehouse; }
};

void Switcher::opened(const Session& session) {
    follow(session, true)->starts_without_warehouse =
        !session.placement.own_warehouse.empty() && session.context.warehouse.empty();
}

std::shared_ptr<Switcher::Followed> Switcher::follow(const Session& session, bool from_login) {
    if (auto known = followed_.find(session.id)) {
        return known;
    }
    const auto fresh = std::make_shared<Followed>();
    if (!from_login) {
        fresh->state.lock()->stop_routing(codes::lost_track);
    }
    if (!session.placement.switched) {
        fresh->state.lock()->is_on(session.context.warehouse);
    }
    return followed_.find_or_put(session.id, fresh, sizeof(Followed) + kib);
}

Task<Arrival> Switcher::prepare(const Submission& submission, std::string key, routing::InFlight statement,
                                Destination destination) {
    const routing::Effects effects = statement.effects;
    const std::shared_ptr<Followed> followed = follow(submission.caller.session, false);
    {
        const auto state = followed->state.lock();
        if (submission.request.async) {
            state->stop_routing(codes::async);  // firn would not see it end.
        } else if (!effects.known) {
            state->stop_routing(codes::lost_track);
        }
        if (submission.caller.view.was_elsewhere) {
            state->note_other_replica(submission.caller.session.placement.login_warehouse);
        }
        state->begin(key, std::move(statement));
    }
    const net::AsyncMutex::Lock turn = co_await followed->turn.lock();
    if (destination.hinted.empty() && is_at_home(submission.caller.shared, followed->state)) {
        co_return Arrival();
    }

    Trip trip{submission, followed->state, submission.caller.shared->lock()->session};
    catch_up(trip);
    if (!destination.hinted.empty()) {
        co_await go_away(trip, destination.hinted);
    }
    const bool has_arrived = !destination.hinted.empty() && trip.arrival.obstacle.empty();
    const snowflake::Context& context = trip.session.context;
    const bool may_undo_a_choice =
        !has_missed_nothing(submission.caller) && !access_.was_refused(context, context.warehouse);
    // A USE just before it would become the last query. But a session without a warehouse has nothing to
    // lose.
    const bool must_stay = !followed->starts_without_warehouse.exchange(false) &&
                           (effects.reads_last_query_id || may_undo_a_choice);
    if (!has_arrived && !must_stay && trip.may_go_on()) {
        // Named, since GCC 12 frees a conditional's temporary twice inside a co_await.
        const std::string resting = may_choose(effects, trip.session.placement) ? "" : destination.resting;
        co_await go_back(trip, resting);
    }
    if (trip.arrival.refusal) {
        trip.state.lock()->end(key, false);
    } else if (trip.may_go_on()) {
        if (trip.is_away()) {
            const std::string place = trip.state.lock()->warehouse().value_or(trip.session.context.warehouse);
            trip.arrival.warehouse = place == trip.session.placement.own_warehouse ? "" : place;
        }
        co_await hand_over(trip, key, effects);
    }
    co_return std::move(trip.arrival);
}

/// Takes in the warehouse that Snowflake last reported.
void Switcher::catch_up(Trip& trip) {
    const std::string& reported = trip.session.context.warehouse;
    if (trip.session.placement.own_warehouse.empty()) {
        trip.state.lock()->is_on(reported);
    } else if (const bool moved = trip.state.lock()->moved_by_client(reported); moved) {
        set_placement(trip, {});
    }
}

/// Forgets the way back if the statement chooses a warehouse, which must stand even if the session is on it.
Task<> Switcher::hand_over(Trip& trip, std::string key, routing::Effects effects) {
    // At home nothing is lost by a wrong guess. Elsewhere it would strand the session.
    const bool is_away = trip.is_away();
    if (is_away ? effects.choice < Choice::in_a_script : !may_choose(effects, trip.session.placement)) {
        co_return;
    }
    if (is_away && effects.choice == Choice::alone) {
        const auto restore = [this, shared = trip.submission.caller.shared, kept = trip.session.placement] {
            sessions_.change(shared, [&](Session& session) { session.placement = kept; });
        };
        trip.state.lock()->set_on_failure(key, restore);
    }
    // Written first, so that not even a restart undoes the client's choice.
    set_placement(trip, {});
    co_await ledger_.flush();
}

Task<> Switcher::go_away(Trip& trip, std::string warehouse) {
    std::string_view& obstacle = trip.arrival.obstacle = trip.state.lock()->obstacle();
    if (obstacle.empty() && access_.was_refused(trip.session.context, warehouse)) {
        obstacle = codes::refused;
    }
    if (!obstacle.empty()) {
        co_return;
    }
    if (const snowflake::Placement before = trip.session.placement; !before.switched) {
        // The way back is in the ledger before the session leaves, so that a crash cannot strand it.
        set_placement(trip, {trip.session.own_warehouse(), before.login_warehouse, true});
        const bool stored = co_await ledger_.flush();
        if (!stored) {
            set_placement(trip, before);
            obstacle = codes::no_ledger;
            co_return;
        }
    }
    const Move result = co_await move(trip, warehouse);
    if (result == Move::failed) {
        access_.note_refusal(trip.session.context, warehouse);
    }
    // Another thread's statement may have arrived meanwhile.
    const bool stays_home = result == Move::refused || result == Move::failed;
    obstacle = stays_home ? codes::refused : trip.state.lock()->obstacle();
}

Task<> Switcher::go_back(Trip& trip, std::string resting) {
    const std::string own = trip.session.placement.own_warehouse;
    if (!resting.empty() && !access_.was_refused(trip.session.context, resting)) {
        const Move result = co_await insist_on(trip, resting);
        if (result == Move::done || result == Move::unknown) {
            co_return;
        }
    }
    const std::string role = trip.session.context.role;
    if (const bool may_try = trip.state.lock()->may_try_way_back(role, trip.session.parameters); !may_try) {
        co_return;
    }
    const Move result = co_await insist_on(trip, own);
    if (result == Move::refused) {
        trip.state.lock()->note_way_back_refused(role);
    } else if (result == Move::done) {
        trip.state.lock()->note_way_back_open();
        set_placement(trip, {own, "", trip.session.placement.switched});
    }
}

/// After a second mishap the statement goes out where the session is, and the next one tries again.
Task<Switcher::Move> Switcher::insist_on(Trip& trip, std::string warehouse) {
    const Move result = co_await move(trip, warehouse);
    if (result == Move::done || result == Move::refused || trip.arrival.refusal ||
        Clock::now() > trip.began + time_for_second_tries) {
        co_return result;
    }
    co_return co_await move(trip, warehouse);
}

Task<Switcher::Move> Switcher::move(Trip& trip, std::string warehouse) {
    const std::optional<std::string> from = trip.state.lock()->warehouse();
    if (from == warehouse) {
        co_return Move::done;
    }
    trip.state.lock()->moving_to(warehouse);
    Session reported;  // Not taken in: another thread may be changing the rest of the session.
    snowflake::Answer answer = co_await access_.use(trip.submission.http, warehouse, reported);
    const State result = answer.reply.state;
    const auto state = trip.state.lock();
    if (result == State::succeeded) {
        trip.session.context.warehouse = warehouse;
        sessions_.change(trip.submission.caller.shared,
                         [&](Session& session) { session.context.warehouse = warehouse; });
        state->is_on(warehouse);
        co_return Move::done;
    }
    const bool refused = result == State::failed || result == State::did_not_compile;
    if (!refused && !answer.reply.session_refused) {
        state->stop_routing(codes::lost_track);
        co_return Move::unknown;
    }
    if (from) {
        state->is_on(*from);
    }
    if (!refused) {
        trip.arrival.refusal = std::move(answer.http);
        co_return Move::unknown;
    }
    if (result == State::failed && answer.reply.code != insufficient_privileges) {
        co_return Move::failed;
    }
    access_.note_refusal(trip.session.context, warehouse);
    co_return Move::refused;
}

void Switcher::set_placement(Trip& trip, snowflake::Placement placement) {
    const Session before = trip.session;
    trip.session.placement = std::move(placement);
    sessions_.update(trip.submission.caller.shared, before, trip.session);
}

std::optional<routing::InFlight> Switcher::finished(const ledger::Decision& decision) {
    const std::shared_ptr<Followed> followed = followed_.find(decision.session);
    if (!followed) {
        return std::nullopt;
    }
    if (decision.outcome == ledger::Outcome::unknown) {
        followed->state.lock()->stop_routing(codes::lost_track);
    }
    std::optional<routing::InFlight> statement =
        followed->state.lock()->end(decision.key, decision.outcome == ledger::Outcome::succeeded);
    if (statement && statement->on_failure && decision.outcome == ledger::Outcome::failed) {
        statement->on_failure();
    }
    return statement;
}

}  // namespace firn::proxy::gateway
