#include "proxy/gateway/login_router.hpp"

#include "proxy/base/text.hpp"

namespace firn::proxy::gateway {
namespace {

/// For a client that has its login's wishes validated: one of them does not exist or is not authorised.
constexpr std::string_view wish_refused = "390201";

/// The name that an unquoted identifier stands for. Empty for anything that would need quotes or escapes.
std::string plain_name(std::string_view text) {
    const bool plain =
        std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    return plain ? to_upper(text) : "";
}

std::optional<snowflake::Size> size_for(const policy::Policy& policy, const snowflake::Session& session) {
    const advisor::Attribution claimed =
        advisor::attribute({}, session.parameters.query_tag.value_or(""), session.context.application);
    policy::Subject subject;
    subject.tool = claimed.tool;
    subject.source = claimed.id;
    if (policy.exception_for(subject) != nullptr) {
        return std::nullopt;
    }
    const policy::SizeRule* rule = policy.warehouse.rule_for(subject);
    return rule != nullptr ? rule->size : policy.warehouse.default_size;
}

}  // namespace

Task<net::Response> LoginRouter::login(net::Request& request) {
    // As yet only claims. Snowflake opens no session if the user or the role is false.
    snowflake::Login claim;
    const snowflake::Channel::Reader read_claim = [&](const std::string& text) { claim.read_request(text); };
    co_await channel_.read_request(request, read_claim);
    snowflake::Context& asked = claim.session.context;
    asked.user = claim.by_opaque_token ? "" : asked.user;
    asked.role = plain_name(request.parameter("roleName"));
    asked.warehouse = plain_name(request.parameter("warehouse"));

    if (const std::string target = warehouse_for(claim.session); !target.empty()) {
        net::Request routed = snowflake::copy_of(request);
        routed.replace_parameter("warehouse", target);
        snowflake::Login login;
        login.session.placement.own_warehouse = asked.warehouse;
        login.session.placement.login_warehouse = target;
        net::Response response = co_await send(routed, login);
        // Without the right to it, the session gets no warehouse. Its first statement then brings it back.
        const bool left_without = !login.token.empty() && login.session.context.warehouse != target;
        if (left_without || login.code == wish_refused) {
            access_.note_refusal(left_without ? login.session.context : asked, target);
        }
        if (login.code != wish_refused) {
            co_return std::move(response);
        }
    }
    snowflake::Login login;
    co_return co_await send(request, login);
}

std::string LoginRouter::warehouse_for(const snowflake::Session& session) {
    const std::shared_ptr<const policy::PolicySet> policies = planner_.policies();
    const policy::Choice choice = policies->choose(policy_caller(session));
    const policy::Policy& policy = choice.policy;
    if (!session.identified || !choice.certain || !policy.routes() || ledger_.is_paused() ||
        !policy.rolled_out_to(session.context.user)) {
        return {};
    }
    const std::optional<snowflake::Size> own = policy.warehouse.size_of(session.context.warehouse);
    const std::optional<snowflake::Size> wanted = size_for(policy, session);
    if (!own || !wanted || own == wanted) {
        return {};
    }
    const std::string target = policy.warehouse.name_of(*wanted);
    return plain_name(target) == target && !access_.was_refused(session.context, target) ? target : "";
}

Task<net::Response> LoginRouter::send(net::Request& request, snowflake::Login& login) {
    net::Response response = co_await sessions_.login(request, login);
    if (!login.session.id.empty()) {
        switcher_.opened(login.session);
    }
    co_return std::move(response);
}

}  // namespace firn::proxy::gateway
