#include "proxy/gateway/session/session_copies.hpp"

namespace firn::proxy::gateway {
namespace {

using snowflake::Session;

/// The ledger may have been slow, or another replica may not have written the login yet.
constexpr std::chrono::seconds recheck_unknown_after{5};

std::size_t bytes_of(const SharedSession& shared) {
    // Its names, its entry in `by_id_`, and what replies will add: the parameters and a tag of usual length.
    constexpr std::size_t of_an_identified_one = 1536;
    const auto open = shared->lock();
    const Session& session = open->session;
    const std::size_t besides = session.identified ? of_an_identified_one : 256;
    return sizeof(Guarded<OpenSession>) + besides + session.parameters.query_tag.value_or("").size() +
           session.context.user.size() + session.context.application.size();
}

void inherit(OpenSession& heir, const OpenSession& placeholder) {
    Session& session = heir.session;
    session.parameters.take_change({}, placeholder.session.parameters);
    session.temporaries.add_all(placeholder.session.temporaries);
    if (!placeholder.warehouse_choices.empty()) {
        session.placement = {};
    }
    if (placeholder.disturbances == 0) {
        return;
    }
    // Nothing tells whether its changes came before or after those that the ledger has.
    session.context_in_doubt = true;
    session.doubt_is_from_outage = false;
    session.parameters.query_tag.reset();
    std::ranges::copy(placeholder.session.pending_changes, std::back_inserter(session.pending_changes));
    std::ranges::copy(placeholder.session.awaited_retries, std::back_inserter(session.awaited_retries));
    for (snowflake::PendingChange& change : session.pending_changes) {
        change.is_alone = false;
    }
    ++heir.disturbances;
    ++heir.changes_sent;
}

}  // namespace

SharedSession SessionCopies::find(const std::string& hash) {
    if (SharedSession known = identified_.find(hash)) {
        return known;
    }
    const SharedSession unknown = unknown_.find(hash);
    return unknown && Clock::now() < *unknown->lock()->met_at + recheck_unknown_after ? unknown : nullptr;
}

SharedSession SessionCopies::placeholder_for(const std::string& hash) {
    const std::lock_guard lock(mutex_);
    if (SharedSession known = identified_.find(hash)) {
        return known;
    }
    const auto fresh = std::make_shared<Guarded<OpenSession>>(OpenSession{{.id = hash}, Clock::now()});
    SharedSession unknown = unknown_.find_or_put(hash, fresh, bytes_of(fresh));
    unknown->lock()->met_at = Clock::now();
    return unknown;
}

SharedSession SessionCopies::adopt(const std::string& hash, const SharedSession& read,
                                   const OnChange& on_change) {
    const std::lock_guard lock(mutex_);
    const SharedSession shared = only_copy_of(read);
    if (SharedSession unknown = unknown_.find(hash)) {
        const auto placeholder = unknown->lock();
        const auto heir = shared->lock();
        const Session before = heir->session;
        inherit(*heir, *placeholder);
        on_change(*heir, before);
        placeholder->successor = shared;
        unknown_.erase(hash);
    }
    return identified_.find_or_put(hash, shared, bytes_of(shared));
}

void SessionCopies::link(const std::string& hash, const SharedSession& shared) {
    const std::lock_guard lock(mutex_);
    identified_.put(hash, only_copy_of(shared), bytes_of(shared));
}

SharedSession SessionCopies::only_copy_of(const SharedSession& shared) {
    if (by_id_.size() >= next_sweep_) {
        std::erase_if(by_id_, [](const auto& entry) { return entry.second.expired(); });
        next_sweep_ = by_id_.size() + by_id_.size() / 4 + 64;
    }
    auto& entry = by_id_[shared->lock()->session.id];
    if (SharedSession earlier = entry.lock()) {
        return earlier;
    }
    entry = shared;
    return shared;
}

}  // namespace firn::proxy::gateway
