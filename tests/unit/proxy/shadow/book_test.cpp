#include <gtest/gtest.h>

#include "proxy/ledger/location.hpp"
#include "proxy/shadow/book.hpp"
#include "tests/unit/proxy/fakes.hpp"

namespace firn::proxy::shadow {
namespace {

using ledger::Verdict;
using Status = Verdict::Status;

class BookTest : public testing::Test {
protected:
    const TemporaryFolder folder;
    const ledger::Opener opener{
        [this] { return ledger::Location(folder.path).open(ledger::Access::read_write); }};
    MemoryLog log;
    Counters counters;
};

TEST_F(BookTest, WithoutTheLedgerAProofLapsesAndAMismatchHolds) {
    std::atomic<bool> is_down = false;
    const auto open_unless_down = [&] {
        if (is_down) {
            throw std::runtime_error("down");
        }
        return opener.open();
    };
    Book book({open_unless_down}, true, log, counters, Duration(400));
    book.change({"good"}, [](Verdict& verdict) { verdict.status = Status::proven; });
    book.change({"bad"}, [](Verdict& verdict) { verdict.status = Status::mismatch; });
    const auto comes_to = [&](Standing expected) {
        bool seen = false;
        return eventually([&] { return seen |= book.standing({"good"}) == expected; });
    };
    EXPECT_TRUE(comes_to(Standing::trusted));

    is_down = true;
    // A failure in a transaction makes the book drop its connection.
    book.change({"other"}, [failed = std::make_shared<bool>()](Verdict&) {
        if (!std::exchange(*failed, true)) {
            throw std::runtime_error("down");
        }
    });
    EXPECT_TRUE(comes_to(Standing::unproven));
    EXPECT_EQ(book.standing({"bad"}), Standing::mismatched);
    is_down = false;
    EXPECT_TRUE(comes_to(Standing::trusted));
}

TEST_F(BookTest, WhileItsWritesFailItFollowsABlockAndKeepsItsOwnMismatch) {
    Book other(opener, true, log, counters);
    Book book(opener, true, log, counters, std::chrono::hours(1));
    const auto prove = [](Verdict& verdict) { verdict.status = Status::proven; };
    book.change({"good"}, prove);

    // In the ledger's transaction it always fails; in memory, which is its second use, it works.
    book.change({"bad"}, [uses = std::make_shared<int>()](Verdict& verdict) {
        if (++*uses != 2) {
            throw std::runtime_error("refused");
        }
        verdict.status = Status::mismatch;
    });
    const auto block = [](Verdict& verdict) { verdict.by_operator = Verdict::Override::blocked; };
    other.change({"bad"}, prove);
    other.change({"good"}, block);
    EXPECT_TRUE(eventually([&] { return book.standing({"good"}) == Standing::blocked; }));
    EXPECT_EQ(book.standing({"bad"}), Standing::mismatched);

    other.change({"bad"}, block);
    other.change({"later"}, block);
    EXPECT_TRUE(eventually([&] { return book.standing({"later"}) == Standing::blocked; }));
    EXPECT_EQ(book.standing({"bad"}), Standing::mismatched) << "a mismatch binds other teams too";
}

TEST_F(BookTest, AVerdictThatWasReadBeforeASuspensionDoesNotUndoIt) {
    Book book(opener, false, log, counters);
    for (const char* key : {"failing", "healthy"}) {
        book.change({key}, [](Verdict& verdict) { verdict.status = Status::proven; });
    }
    // The client's failure comes while the ledger's transaction is open.
    book.change({"failing"}, [&](Verdict&) { EXPECT_TRUE(book.suspend_proof("failing", "000603", {})); });
    EXPECT_EQ(book.standing({"failing"}), Standing::unproven);
    EXPECT_EQ(book.standing({"healthy"}), Standing::trusted);
}

TEST_F(BookTest, StopsCountingAVerdictThatExpires) {
    Book book(opener, false, log, counters);
    book.change({"old"}, [](Verdict& verdict) {
        verdict.status = Status::proven;
        verdict.expires_at = unix_millis() + 300;
    });
    EXPECT_TRUE(eventually([&] {
        return counters.metrics.exposition({}).find(R"(firn_verdicts{status="trying"} 1)") !=
               std::string::npos;
    }));
}

}  // namespace
}  // namespace firn::proxy::shadow
