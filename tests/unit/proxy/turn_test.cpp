// The queue behind a held USE, once it is overdue. These assert only that enough time has passed.
#include "proxy/gateway/turn.hpp"

#include <gtest/gtest.h>

#include "proxy/net/loop.hpp"

namespace firn::proxy::gateway {
namespace {

using namespace std::chrono_literals;

const std::function<bool()> never = [] { return false; };

/// A session with an unanswered rewrite, and a USE behind it.
struct HeldUse {
    explicit HeldUse(Duration head_start) : rewrite(shared, head_start), use(shared, head_start) {
        rewrite.take_head_start();
        is_held = !use.try_to_go(true);
    }

    SharedSession shared = std::make_shared<Guarded<OpenSession>>();
    Turn rewrite;
    Turn use;
    bool is_held = false;
};

void run_on_a_loop(std::function<Task<>()> test) {
    net::Loop loop(0);
    loop.spawn(std::move(test));
    loop.drain(Clock::now() + 1min);
    loop.join();
}

TEST(Turn, AnOverdueRequestWaitsUntilTheOneAheadIsSentOrTheQueueEnds) {
    run_on_a_loop([]() -> Task<> {
        constexpr Duration head_start = 100ms;
        const Deadline began = Clock::now();
        const HeldUse session(head_start);
        Turn insert(session.shared, head_start);
        if (!insert.try_to_go(false)) {
            co_await insert.wait(never);
        }
        EXPECT_TRUE(Clock::now() >= began + (session.is_held ? 2 : 1) * head_start);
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
