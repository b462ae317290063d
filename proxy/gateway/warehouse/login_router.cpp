#include "proxy/gateway/warehouse/login_router.hpp"

#include "proxy/base/text.hpp"
#include "proxy/gateway/warehouse/move_permissions.hpp"
#include "proxy/net/address.hpp"
#include "proxy/snowflake/identifier.hpp"

namespace firn::proxy::gateway {
namespace {

/// For a client that has its login's wishes validated: one of them does not exist or is not authorised.
constexpr std::string_view wish_refused = "390201";
/// In an outage: a timeout, and the pause before the next try.
constexpr std::chrono::seconds longest_between_failures{5};

/// The name that a parameter of the login stands for. Empty unless it is plainly one identifier.
std::string name_in(const net::Request& request, std::string_view parameter) {
    const std::string text = snowflake::name_from(net::decode_parameter(request.parameter(parameter)));
    return snowflake::stored_name(text).value_or("");
}

}  // namespace

Task<net::Response> LoginRouter::login(net::Request& request) {
    // As yet only claims. Snowflake opens no session if the user or the role is false.
    snowflake::Login claim;
    const snowflake::Channel::Reader read_claim = [&](const std::string& text) { claim.read_request(text); };
    co_await channel_.read_request(request, read_claim);
    snowflake::Context& asked = claim.session.context;
    asked.user = claim.by_opaque_token ? "" : asked.user;
    asked.role = name_in(request, "roleName");
    asked.warehouse = name_in(request, "warehouse");

    const std::string target = warehouse_for(claim.session);
    if (!target.empty()) {
        net::Request routed = snowflake::copy_of(request);
        routed.replace_parameter("warehouse", net::encode_parameter(snowflake::written_name(target)));
        snowflake::Login login;
        login.session.placement.own_warehouse = asked.warehouse;
        login.session.placement.login_warehouse = target;
        net::Response response = co_await send(routed, login);
        // Without the right to it, the session gets no warehouse. Its first statement then brings it back.
        if (!login.token.empty() && login.session.context.warehouse != target) {
            access_.note_refusal_at_login(asked, login.session.context, target);
        }
        if (!login.session.id.empty()) {
            co_await ledger_.flush();  // The way back is stored first, so that a crash cannot strand it.
        }
        if (login.code != wish_refused) {
            co_return std::move(response);
        }
    }
    snowflake::Login login;
    net::Response response = co_await send(request, login);
    // If this is refused too, the fault was the client's own: a mistyped database, say.
    if (!target.empty() && login.code != wish_refused) {
        access_.note_refusal(asked, target);
    }
    co_return std::move(response);
}

std::string LoginRouter::warehouse_for(const snowflake::Session& session) {
    const std::shared_ptr<const policy::PolicySet> policies = planner_.policies();
    const policy::Caller caller = policy_caller(session);
    const policy::Choice choice = policies->choose(caller);
    // The next replica would not know the session, and so could not bring it back.
    const bool is_cut_off =
        ledger_.is_shared() && ledger_.has_failed_since(Clock::now() - longest_between_failures);
    if (!session.identified || !choice.certain || ledger_.may_be_paused() || is_cut_off) {
        return {};
    }
    const std::string target = warehouse_at_login(choice.policy, caller);
    return access_.was_refused(session.context, target) ? "" : target;
}

Task<net::Response> LoginRouter::send(net::Request& request, snowflake::Login& login) {
    net::Response response = co_await sessions_.login(request, login);
    if (!login.session.id.empty()) {
        switcher_.opened(login.session);
    }
    co_return std::move(response);
}

}  // namespace firn::proxy::gateway
