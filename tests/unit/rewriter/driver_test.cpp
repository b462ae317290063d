// The driver, with rules that are wrong on purpose, and the options that steer it.
#include "rewriter/driver/driver.hpp"

#include <gmock/gmock.h>

namespace firn {
namespace {

using rewriting::Pass;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// The tokens of the first place where the statement has `text`.
sql::Range find(const Pass& pass, std::string_view text) {
    const std::size_t begin = pass.tokens.text.find(text);
    sql::Range range;
    for (const sql::Token& token : pass.tokens.list) {
        range.first += token.begin < begin ? 1 : 0;
        range.end += token.begin < begin + text.size() ? 1 : 0;
    }
    return range;
}

std::function<void(Pass&)> rule_under_test;

/// Runs `rule` to a fixed point. Returns the new text, or else the code of the last finding.
std::string drive(std::string_view text, std::function<void(Pass&)> rule) {
    rule_under_test = std::move(rule);
    const rewriting::Rule wrong{.name = "wrong", .run = [](Pass& pass) { rule_under_test(pass); }};
    const rewriting::Rule* const rules[] = {&wrong};
    sql::NameTable names;
    const sql::Tokens tokens = sql::lex(text, names);
    const driver::Outcome outcome =
        driver::run_rules(tokens, sql::split_statements(tokens).front(), names, rules, {});
    return outcome.rewritten.value_or(
        outcome.findings.empty() ? "" : std::string(outcome.findings.back().reason.code));
}

std::string replace(std::string_view text, std::string_view old_text, const char* new_text) {
    return drive(text, [&](Pass& pass) {
        if (pass.tokens.text == text) {
            pass.edits.replace(find(pass, old_text), {new_text});
        }
    });
}

TEST(Verify, AcceptsASoundEdit) {
    EXPECT_EQ(replace("select a from (select a, b from t)", ", b", ""), "select a from (select a from t)");
}

TEST(Verify, DiscardsAChangeOfOutputColumns) {
    EXPECT_EQ(replace("select * from (select a, b from t)", ", b", ""), "changed_columns");
    EXPECT_EQ(replace("select a + 1 from t", "1", "2"), "changed_columns");
    EXPECT_EQ(replace("select * from (select * from t)", "* from t", "a from t"), "changed_columns");
}

TEST(Verify, DiscardsAChangeOfBinds) {
    EXPECT_EQ(replace("select a from (select a, ? as b from t)", ", ? as b", ""), "changed_binds");
    EXPECT_EQ(replace("select a from (select a, :1 as b from t)", ", :1 as b", ""), "changed_binds");
    const auto swap_terms = [](Pass& pass) {
        pass.edits.replace(find(pass, "a = ?"), {rewriting::Verbatim{find(pass, "b = ?")}});
        pass.edits.replace(find(pass, "b = ?"), {rewriting::Verbatim{find(pass, "a = ?")}});
    };
    EXPECT_EQ(drive("select c from t where a = ? and b = ?", swap_terms), "changed_binds");
}

TEST(Verify, DiscardsANameThatFallsElsewhere) {
    EXPECT_EQ(replace("select 1 as x from u where exists (select 1 from (select a, b from t) where b = 1)",
                      ", b", ""),
              "changed_name");
    EXPECT_EQ(replace("select a as b from (select a, b from t) where b = 1", ", b", ""), "changed_name");
    EXPECT_EQ(replace("select n from (select x, k, count(*) as n from t group by 1, x)", "x,", ""),
              "changed_name");
    EXPECT_EQ(replace("with t as (select 1 as a) select a from t", "with t as (select 1 as a)", ""),
              "changed_table");
}

TEST(Verify, DiscardsTextThatFallsIntoACommentOrDoesNotParse) {
    EXPECT_EQ(replace("select a from t where b = 1 and c = 2", "and", "--"), "discarded");
    EXPECT_EQ(replace("select a from t where b = 1", "1", "("), "discarded");
}

TEST(Driver, TheOriginalStandsAtThePassLimitAndTheGrowthCap) {
    const auto append = [](const std::string& text) {
        return [text](Pass& pass) { pass.edits.insert_after(pass.tokens.size() - 1, {text}); };
    };
    EXPECT_EQ(drive("select a from t where b = 1", append(" + 1")), "pass_limit");
    EXPECT_EQ(drive("select a from t where b = 1", append(" + " + std::string(100'000, '1'))), "discarded");
}

TEST(Options, ADeadlineThatHasPassedLeavesTheTextAlone) {
    const std::string text = "select a from (select a, b from t)";
    const Result result = rewrite(text, {.deadline = std::chrono::steady_clock::time_point()});
    EXPECT_TRUE(result.timed_out);
    EXPECT_EQ(result.status, Status::unchanged);
    EXPECT_EQ(result.sql, text);
}

TEST(Options, UnknownOnesAreRefused) {
    EXPECT_THROW(rewrite("select 1", {.rules = std::vector<std::string>{"prune"}}), std::invalid_argument);
    EXPECT_THROW(validate({.settings = {{"inline_ctes.single", "true"}}}), std::invalid_argument);
    EXPECT_THROW(validate({.settings = {{"inline_ctes.single_use", "yes"}}}), std::invalid_argument);
}

TEST(Options, AWriteGoesOnReadingWhatMayBeAStream) {
    const std::string text =
        "insert into x with s as (select * from changes), u as (select * from s) select 1 as a from t";
    Options options{.database = "D", .schema = "S"};
    EXPECT_THAT(rewrite(text, options).relations_no_longer_read, ElementsAre("D.S.CHANGES"));

    options.keep_reading_relations = true;
    const Result kept = rewrite(text, options);
    EXPECT_THAT(kept.relations_no_longer_read, IsEmpty());
    EXPECT_THAT(kept.relations_read, ElementsAre("D.S.CHANGES", "D.S.T"));
    EXPECT_EQ(rewrite("select a from (select a, (select max(b) from changes) as m from t)", options).status,
              Status::unchanged);

    options.catalog =
        std::make_shared<Catalog>(std::vector<CatalogRow>{{"D", "S", "CHANGES", "A", "TEXT", "BASE TABLE"}});
    EXPECT_EQ(rewrite(text, options).sql, "insert into x select 1 as a from t");
}

TEST(Notes, PointIntoTheOriginalTextAfterSeveralPasses) {
    const Result result = rewrite(
        "use role r;\nwith o as (select * from t),\n  p as (select a, b + 1 as c from o)\nselect a from p");
    std::vector<std::string> notes;
    for (const Note& note : result.notes) {
        notes.push_back(std::to_string(note.line) + ":" + std::to_string(note.column) + " " + note.code);
    }
    EXPECT_THAT(notes, ElementsAre("2:6 inlined", "3:3 inlined", "3:9 dropped_items"));
}

TEST(Edits, KeepLineEndingsAndAByteOrderMark) {
    const Result result = rewrite(
        "\xEF\xBB\xBF"
        "select a from (\r\n  select a, rank() over (order by b) as r\r\n  from t -- c\r\n) x, y where r = "
        "1\r\n");
    EXPECT_EQ(result.sql,
              "\xEF\xBB\xBF"
              "select a from (\r\n  select a\r\n  from t\r\n  qualify rank() over (order by b) = 1 -- c\r\n) "
              "x, y\r\n");
}

}  // namespace
}  // namespace firn
