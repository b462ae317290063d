#include "proxy/gateway/session/sessions.hpp"

#include "proxy/base/digest.hpp"

namespace firn::proxy::gateway {
namespace {

using snowflake::Channel;
using snowflake::Session;

SharedSession share(Session session, std::optional<Deadline> met_at) {
    return std::make_shared<Guarded<OpenSession>>(OpenSession{std::move(session), met_at});
}

void take_in(OpenSession& open, const ledger::StoredSession& stored, const std::string& own_writer) {
    SyncState& sync = open.sync;
    if (stored.writer != own_writer && stored.revision > sync.revision_read) {
        const snowflake::ResultParameters not_stored = open.session.parameters.for_results;
        open.session = stored.session;
        open.session.parameters.for_results = not_stored;
        sync.contested |= sync.has_unwritten_change();
        sync.was_elsewhere = true;
        ++open.disturbances;
        ++open.changes_sent;
    }
    sync.revision_read = std::max(sync.revision_read, stored.revision);
    sync.contested |= stored.contested;
    sync.was_elsewhere |= stored.sequence > sync.known.complete_to();
    sync.known.add_all_to(stored.sequence);
}

bool is_worth_saving(const Session& before, Session after) {
    after.parameters.for_results = before.parameters.for_results;
    after.parameters.last_report = before.parameters.last_report;
    return after != before;
}

}  // namespace

Sessions::Sessions(Channel& channel, ledger::Ledger& ledger, snowflake::Parameters account)
    : channel_(channel), ledger_(ledger), account_(account) {}

Task<net::Response> Sessions::login(net::Request& request, snowflake::Login& login) {
    login.session.parameters = account_;
    const Channel::Reader read_request = [&](const std::string& text) { login.read_request(text); };
    const Channel::Reader read_reply = [&](const std::string& text) { login.read_reply(text); };
    co_await channel_.read_request(request, read_request);
    net::Response response = co_await channel_.send(request, read_reply);
    if (response.status == 200 && !login.token.empty() && login.session.identified) {
        login.session.id = random_uuid();
        const SharedSession shared = share(login.session, std::nullopt);
        shared->lock()->sync.read_at = Clock::now();
        save(*shared->lock());
        link(login.token, shared);
        co_await publish(shared);
    }
    co_return std::move(response);
}

Task<net::Response> Sessions::renew(net::Request& request) {
    snowflake::Renewal renewal;
    const Channel::Reader read_request = [&](const std::string& text) { renewal.read_request(text); };
    const Channel::Reader read_reply = [&](const std::string& text) { renewal.read_reply(text); };
    co_await channel_.read_request(request, read_request);
    net::Response response = co_await channel_.send(request, read_reply);
    if (response.status != 200 || renewal.new_token.empty()) {
        co_return std::move(response);
    }
    const SharedSession shared = co_await find(renewal.old_token);
    const Session session = shared->lock()->session;
    // The old token is the client's word. If the reply names a session, it must be that token's.
    const bool same = renewal.snowflake_id.empty() || renewal.snowflake_id == session.snowflake_id;
    if (session.identified && same) {
        if (ledger_.is_shared()) {
            co_await refresh(shared, renewal.old_token);
        }
        save(*shared->lock());  // Restarts its retention.
        link(renewal.new_token, shared);
        co_await publish(shared);
    }
    co_return std::move(response);
}

Task<net::Response> Sessions::logout(net::Request& request) {
    bool ended = false;
    const Channel::Reader read_reply = [&](const std::string& text) {
        ended = json::Document(text)["success"].is_true();
    };
    net::Response response = co_await channel_.send(request, read_reply);
    if (ended) {
        const std::string token = snowflake::token_of(request);
        const SharedSession shared = co_await find(token);
        copies_.erase(digest(token));
        const std::string id = shared->lock()->session.id;
        ledger_.end_session(id);
    }
    co_return std::move(response);
}

Task<SharedSession> Sessions::find(std::string token) {
    const std::string hash = digest(token);
    if (SharedSession known = copies_.find(hash)) {
        co_return known;
    }
    const std::optional<ledger::StoredSession> stored = co_await ledger_.session_by_token(hash);
    if (!stored) {
        co_return copies_.placeholder_for(hash);
    }
    const SharedSession read = share(stored->session, Clock::now());
    take_in(*read->lock(), *stored, ledger_.writer());
    co_return copies_.adopt(hash, read, std::bind_front(&Sessions::save_if_changed, this));
}

void Sessions::update(const SharedSession& shared, const Session& before, const Session& after) {
    change(shared, [&](Session& session) { session.take_change(before, after); });
}

void Sessions::change(const SharedSession& shared, const std::function<void(Session&)>& make) {
    if (shared) {
        const auto open = shared->lock();
        const Session before = open->session;
        make(open->session);
        save_if_changed(*open, before);
    }
}

void Sessions::save_if_changed(OpenSession& open, const Session& before) {
    if (open.session.identified && is_worth_saving(before, open.session)) {
        save(open);
    }
}

Task<bool> Sessions::refresh(SharedSession shared, std::string token) {
    if (const bool unwritten = shared->lock()->sync.has_unwritten_change(); unwritten) {
        const bool written = co_await publish(shared);
        if (!written) {
            co_return false;
        }
    }
    const std::int64_t revision_known = shared->lock()->sync.revision_read;
    const std::optional<ledger::StoredSession> stored = co_await ledger_.session_by_token(digest(token));
    if (stored) {
        const auto open = shared->lock();
        open->sync.contested |= stored->revision < revision_known;  // A failover has lost commits.
        take_in(*open, *stored, ledger_.writer());
        open->sync.has_read = true;
        open->sync.read_at = Clock::now();
    }
    co_return stored.has_value();
}

Task<bool> Sessions::publish(SharedSession shared) {
    const std::uint64_t changes = shared->lock()->sync.changes;
    const bool written = co_await ledger_.flush();
    // Without replicas nothing but a crash depends on it, which is worth one wait and no more.
    if (written || !ledger_.is_shared()) {
        const auto open = shared->lock();
        open->sync.changes_written = std::max(open->sync.changes_written, changes);
    }
    co_return written;
}

void Sessions::save(OpenSession& open) {
    ++open.sync.changes;
    open.sync.contested |= !ledger_.save_session(open.session, open.sync.revision_read);
}

void Sessions::link(const std::string& token, const SharedSession& shared) {
    const std::string hash = digest(token);
    copies_.link(hash, shared);
    ledger_.link_token(hash, shared->lock()->session.id);
}

}  // namespace firn::proxy::gateway
