// The queue behind a held USE, once it is overdue. On a stalled machine nothing may be held.
#include "proxy/gateway/session/turn.hpp"

#include <gtest/gtest.h>

#include "tests/unit/proxy/fakes.hpp"

namespace firn::proxy::gateway {
namespace {

using namespace std::chrono_literals;

const std::function<bool()> never = [] { return false; };

/// A session with an unanswered rewrite, and a USE behind it.
struct HeldUse {
    explicit HeldUse(Duration head_start) : rewrite(shared, head_start), use(shared, head_start) {
        rewrite.take_head_start();
        is_held = !use.try_to_go(Bearing::names);
    }

    SharedSession shared = std::make_shared<Guarded<OpenSession>>();
    Turn rewrite;
    Turn use;
    bool is_held = false;
};

TEST(Turn, AnOverdueRequestWaitsUntilTheOneAheadIsSent) {
    run_on_a_loop([]() -> Task<> {
        constexpr Duration head_start = 100ms;
        HeldUse session(head_start);
        Turn insert(session.shared, head_start);
        const bool is_held = !insert.try_to_go(Bearing::none);
        const Deadline after_a_stall = Clock::now() + 3 * head_start;
        bool is_use_sent = false;
        const std::function<bool()> send_use_late = [&] {
            if (Clock::now() >= after_a_stall) {
                session.use.count_as_sent();
                is_use_sent = true;
            }
            return false;
        };
        co_await insert.wait(send_use_late);
        EXPECT_EQ(is_use_sent, is_held);
    });
}

TEST(Turn, ARollbackWaitsForAStatementThatIsLongInPlanningAndNotMuchLonger) {
    run_on_a_loop([]() -> Task<> {
        const SharedSession shared = std::make_shared<Guarded<OpenSession>>();
        Turn insert(shared, 1h);
        insert.begin_delay();
        co_await net::sleep_for(30ms);
        EXPECT_TRUE(Turn(shared, 1h).try_to_go(Bearing::none));
        Turn rollback(shared, 1h);
        EXPECT_FALSE(rollback.try_to_go(Bearing::transaction));
        insert.end_delay();
        co_await rollback.wait(never);
    });
}

TEST(Turn, AFallbackMayBeOvertakenOnlyByAChangeThatIsNearlyDue) {
    run_on_a_loop([]() -> Task<> {
        const HeldUse just_begun(1h);
        EXPECT_FALSE(just_begun.rewrite.may_be_overtaken());

        HeldUse overdue(100ms);
        co_await overdue.use.wait(never);
        EXPECT_EQ(overdue.rewrite.may_be_overtaken(), overdue.is_held);
        overdue.use.end();
        EXPECT_FALSE(overdue.rewrite.may_be_overtaken());
    });
}

}  // namespace
}  // namespace firn::proxy::gateway
