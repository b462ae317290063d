#include "proxy/net/agenda.hpp"

#include <gtest/gtest.h>

#include <list>

#include "tests/unit/proxy/fakes.hpp"

namespace firn::proxy::net {
namespace {

using namespace std::chrono_literals;

struct Joining : std::suspend_always {
    Agenda& agenda;
    void (Agenda::*add)(std::coroutine_handle<>);

    void await_suspend(std::coroutine_handle<> task) const { (agenda.*add)(task); }
};

class AgendaTest : public testing::Test {
protected:
    AgendaTest() { agenda.note_wait(rested_at - Agenda::shortest_rest, rested_at); }

    /// Each takes two stages, which it notes as `a` and `b`.
    void add_new_requests(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            tasks.push_back(take_stages(&Agenda::add_new, "ab"));
            tasks.back().await_ready();
        }
    }

    /// It takes two stages, which it notes as `r` and `s`.
    void add_reply() {
        tasks.push_back(take_stages(&Agenda::add_continuing, "rs"));
        tasks.back().await_ready();
    }

    void add_chore(char name) {
        agenda.add_chore([this, name] { done += name; });
    }

    std::string round_after(Clock::duration time) {
        agenda.run_round(rested_at + time);
        return std::exchange(done, {});
    }

    static std::string both_stages_of(std::size_t requests) {
        return std::string(requests, 'a') + std::string(requests, 'b');
    }

    const Deadline rested_at = Deadline(1h);
    Agenda agenda;

private:
    Task<> take_stages(void (Agenda::*add)(std::coroutine_handle<>), std::string stages) {
        for (const char stage : stages) {
            const Joining joining{{}, agenda, std::exchange(add, &Agenda::add_continuing)};
            co_await joining;
            done += stage;
        }
    }

    std::list<Task<>> tasks;
    std::string done;
};

TEST_F(AgendaTest, ABurstStartsInGroupsBehindTheReplies) {
    add_new_requests(Agenda::group_size + 2);
    EXPECT_EQ(round_after(0ms), both_stages_of(Agenda::group_size));
    add_reply();
    EXPECT_EQ(round_after(1ms), "rs" + both_stages_of(2));
    EXPECT_TRUE(agenda.is_empty());
}

TEST_F(AgendaTest, ChoresWaitForARoundWithNothingElseAndKeepTheirOrder) {
    add_chore('1');
    add_reply();
    EXPECT_EQ(round_after(0ms), "rs");
    add_chore('2');
    add_new_requests(1);
    EXPECT_EQ(round_after(0ms), "ab");
    EXPECT_FALSE(agenda.is_empty());
    EXPECT_EQ(round_after(0ms), "12");
}

TEST_F(AgendaTest, ManyChoresLetTheLoopLookForEvents) {
    for (std::size_t i = 0; i <= Agenda::group_size; ++i) {
        add_chore('c');
    }
    EXPECT_EQ(round_after(0ms), std::string(Agenda::group_size, 'c'));
    EXPECT_EQ(round_after(0ms), "c");
}

TEST_F(AgendaTest, ALoopWithoutRestLeavesNothingWaiting) {
    const Duration late = Agenda::longest_burst + 1ms;
    agenda.note_wait(rested_at + late - Agenda::shortest_rest / 2, rested_at + late);
    add_chore('c');
    add_new_requests(3 * Agenda::group_size);
    EXPECT_EQ(round_after(late), both_stages_of(3 * Agenda::group_size) + "c");

    agenda.note_wait(rested_at + late, rested_at + late + 1ms);
    add_new_requests(3 * Agenda::group_size);
    EXPECT_EQ(round_after(late + 1ms), both_stages_of(Agenda::group_size));
}

TEST(Loop, DoesItsChoresBeforeItEnds) {
    std::string done;
    run_on_a_loop([&]() -> Task<> {
        when_idle([&] { when_idle([&] { done += "chore"; }); });
        co_await end_of_stage();
        done += "task, ";
    });
    EXPECT_EQ(done, "task, chore");
}

}  // namespace
}  // namespace firn::proxy::net
