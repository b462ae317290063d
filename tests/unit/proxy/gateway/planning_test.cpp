// What is sent when the rewriter is faulty or late, or the catalog is in doubt.
#include <algorithm>

#include "tests/unit/proxy/gateway/fixture.hpp"

namespace firn::proxy::gateway {
namespace {

TEST_F(GatewayTest, ARewriterThatThrowsLetsTheOriginalThrough) {
    rewrite = [](std::string_view sql, const Options&) -> Result {
        throw std::logic_error(std::string(sql));
    };
    EXPECT_EQ(submit("select costly, 'secret'"), success);
    EXPECT_EQ(last_sent(), "select costly, 'secret'");
    EXPECT_EQ(logged("reason"), "rewriter_failed");
    EXPECT_EQ((log.statements.back() + log.events.copy()).find("secret"), std::string::npos);
}

TEST_F(GatewayTest, ALateRewriteServesTheNextStatementButNotARetry) {
    rewriter_workers->late = true;
    submit("select costly", "first");
    EXPECT_EQ(logged("reason"), "over_time_budget");
    submit("select costly", "first");
    EXPECT_EQ(last_sent(), "select costly");
    submit("select costly", "second");
    EXPECT_EQ(last_sent(), "select cheap");
    EXPECT_EQ(rewriter_workers->jobs, 1);
}

TEST_F(GatewayTest, AllOfAStatementsAnalysesShareOneTimeBudget) {
    use_policy("team: a\nmode: enforce\nrules: {qualify_dedup: {}, inline_ctes: {mode: observe}}");
    submit("select costly", "id");
    ASSERT_EQ(rewriter_workers->deadlines.size(), 2U);
    EXPECT_EQ(rewriter_workers->deadlines[0], rewriter_workers->deadlines[1]);
}

TEST_F(GatewayTest, DdlOutdatesTheCatalogEvenIfTheRewriterIsLate) {
    using Names = std::vector<shadow::ObjectName>;
    const std::string padding(64 * kib, ' ');
    rewriter_workers->late = true;
    submit("create or replace table d.s.t as select 1" + padding + "as created_at;", "first");
    EXPECT_EQ(logged("reason"), "over_time_budget");
    ASSERT_TRUE(no_trials.last_watch);
    EXPECT_EQ(no_trials.last_watch->effects->redefined, (Names{{"D", "S", "T"}}));
    submit("select 1;" + padding + "drop table d.s.t", "second");
    EXPECT_EQ(no_trials.last_watch->effects->redefined, Names(1));
}

TEST_F(GatewayTest, OnlyAWriteMustKeepReadingItsRelations) {
    submit(costly_write);
    EXPECT_TRUE(options.keep_reading_relations);
    submit("select costly");
    EXPECT_FALSE(options.keep_reading_relations);
}

TEST_F(GatewayTest, AStaleCatalogIsNotTrustedForTypes) {
    const auto catalog = std::make_shared<const Catalog>(std::vector<CatalogRow>());
    analyzer->set_catalog(catalog, Deadline::max());
    submit("select costly");
    EXPECT_EQ(options.rules->size(), rules().size());
    analyzer->set_catalog(catalog, Clock::now() - Duration(1));
    submit("select costly, 1");
    EXPECT_EQ(options.catalog, catalog);
    for (const RuleInfo& rule : rules()) {
        EXPECT_EQ(std::ranges::count(*options.rules, rule.name), rule.trusts_catalog_types ? 0 : 1)
            << rule.name;
    }
}

TEST_F(GatewayTest, ASearchPathSetsTheCatalogAside) {
    analyzer->set_catalog(std::make_shared<const Catalog>(std::vector<CatalogRow>()), Deadline::max());
    submit("alter session set search_path = 'other'");
    submit("select costly");
    EXPECT_EQ(options.catalog, nullptr);
}

}  // namespace
}  // namespace firn::proxy::gateway
