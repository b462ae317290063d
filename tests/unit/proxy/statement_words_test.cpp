#include "proxy/snowflake/statement_words.hpp"

#include <gtest/gtest.h>

namespace firn::proxy::snowflake {
namespace {

TEST(StatementWords, OneQueryOrWriteIsOnlyAboutRows) {
    for (const char* sql :
         {"select 'use'", "((SELECT 1));\n ;", "/* use */ -- call\n// execute\r\nmerge into t",
          "with c as (select 1) select * from c", "Insert into calls values (1)"}) {
        EXPECT_TRUE(is_only_about_rows(sql)) << sql;
    }
}

TEST(StatementWords, AnythingElseMayDoMore) {
    for (const char* sql : {"", "use role a", "selects", "select 1; use role a", "select 1 ->> use role a",
                            "/* select */ use role a", "/* select", "-- select", "/*/ select */ call p()",
                            "with p as procedure () returns int as 'x' call p()"}) {
        EXPECT_FALSE(is_only_about_rows(sql)) << sql;
    }
}

TEST(StatementWords, FindsWhatCanChangeASession) {
    for (const char* sql :
         {"Use role a", "begin\nuse schema s; end", "execute immediate :text", "call p()",
          "create /* a */ schema s", "drop -- a\n database d", "select 1 ->> use role a",
          "with p as procedure () returns int as 'x' call p()", "alter session set query_tag='a'",
          "create or replace transient schema s", "create application package p"}) {
        EXPECT_TRUE(may_change_a_session(sql)) << sql;
    }
    for (const char* sql :
         {"show users", "create table t as select 1 query_tag -- do not use", "select 'use'; -- done",
          "create table use_2 (schema int)", "grant role a to user b"}) {
        EXPECT_FALSE(may_change_a_session(sql)) << sql;
    }
}

TEST(StatementWords, AWarehouseOrATagChangesNoName) {
    for (const char* sql : {"use warehouse w", "USE\nWAREHOUSE  \"w\";", "alter session set query_tag = 'a'",
                            "alter warehouse w resume"}) {
        EXPECT_TRUE(may_change_a_session(sql)) << sql;
        EXPECT_FALSE(has_words_that_change_names(sql)) << sql;
    }
    for (const char* sql : {"use warehouse", "use warehouse ;", "use warehouse .public", "use warehouse -- a",
                            "use warehouses", "use warehouse w; use role a", "call p()", "drop schema s"}) {
        EXPECT_TRUE(has_words_that_change_names(sql)) << sql;
    }
}

}  // namespace
}  // namespace firn::proxy::snowflake
