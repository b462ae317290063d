#include "proxy/shadow/recent_ddl.hpp"

#include <gtest/gtest.h>

namespace firn::proxy::shadow {
namespace {

using namespace std::chrono_literals;

const Deadline noon = Deadline() + 12h;
const ObjectName table{"D", "S", "T"};

TEST(RecentDdl, TouchesOnlyWhatItNamesAndOnlyRewritesFromBeforeItsEnd) {
    RecentDdl ddl;
    ddl.begin("drop", {{"D", "S"}}, noon);
    EXPECT_TRUE(ddl.touches(table, noon + 1h, ""));
    EXPECT_FALSE(ddl.touches(table, noon, "drop"));
    EXPECT_FALSE(ddl.touches({"D", "OTHER", "T"}, noon, ""));
    ddl.end("drop", noon + 2h);
    EXPECT_TRUE(ddl.touches(table, noon + 1h, ""));
    EXPECT_FALSE(ddl.touches(table, noon + 3h, ""));
}

TEST(RecentDdl, AnotherAttemptDoesNotCountItsNamesTwice) {
    constexpr int count = 60;
    std::vector<ObjectName> names;
    names.reserve(count);
    for (int i = 0; i < count; ++i) {
        names.push_back({"D", "S", std::to_string(i)});
    }
    RecentDdl ddl;
    ddl.begin("script", names, noon);
    ddl.begin("script", names, noon);
    EXPECT_FALSE(ddl.touches(table, noon, ""));
}

TEST(RecentDdl, WhatIsNeverSeenToEndIsTakenToAfterTwoDays) {
    RecentDdl ddl;
    ddl.begin("async", {table}, noon);
    EXPECT_TRUE(ddl.end_overdue(noon + 47h).empty());
    EXPECT_EQ(ddl.end_overdue(noon + 48h), RecentDdl::Names{table});
    EXPECT_FALSE(ddl.touches(table, noon + 49h, ""));
}

TEST(RecentDdl, WhatItHasForgottenMayHaveTouchedAnything) {
    RecentDdl ddl;
    for (int i = 0; i <= 1000; ++i) {
        ddl.begin("other", {{"D", "S", "U"}}, noon);
        ddl.end("other", noon + i * 1s);
    }
    EXPECT_TRUE(ddl.touches(table, noon, ""));
    EXPECT_FALSE(ddl.touches(table, noon + 1s, ""));
}

}  // namespace
}  // namespace firn::proxy::shadow
