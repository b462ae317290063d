#include "advisor/attribution.hpp"

#include <gtest/gtest.h>

#include <firn/outline.hpp>

namespace firn::advisor {
namespace {

struct Case {
    std::string_view expected;
    std::string_view sql;
    std::string_view tag = "";
    std::string_view application = "";
};

constexpr Case cases[] = {
    {"dbt model.shop.orders", R"(select 1 /* {"app": "dbt", "node_id": "model.shop.orders"} */;)"},
    {"dbt model.shop.orders", "select 1", R"({"app": "dbt", "node_id": "model.shop.orders"})"},
    {"dbt model.shop.a", "select 1", R"({"app": "dbt", "node_id": "model.shop.a", "app": "other"})"},
    {"dbt", R"(select 1 /* {"app": "dbt", "connection_name": "master"} */)"},
    {"dbt test.shop.accepted_values_orders_status.be6",
     R"(/* {"app": "dbt", "node_id": "test.shop.accepted_values_orders_status__paid__lost.be6"} */ select 1)"},
    {"dbt test.shop.dbt_utils_expression_is.0c1", "select 1",
     R"({"app": "dbt", "node_id": "test.shop.dbt_utils_expression_is_true_a_mail_ann_example_com.0c1"})"},
    {"dbt test.shop.unique_where.0c1", "select 1",
     R"({"app": "dbt", "node_id": "test.shop.unique_where_a_id__name_acme.0c1"})"},
    {"dbt test.shop.equals_a.0c1", "select 1", R"({"app": "dbt", "node_id": "test.shop.equals_a_42.0c1"})"},
    {"dbt test.shop.not_null_stg_shop__orders_id.0c1", "select 1",
     R"({"app": "dbt", "node_id": "test.shop.not_null_stg_shop__orders_id.0c1"})"},
    {"dbt test.shop.totals_add_up", "select 1", R"({"app": "dbt", "node_id": "test.shop.totals_add_up"})"},
    {"looker", "select 1\n-- Looker Query Context '{\"user_id\":42,\"history_slug\":\"0a1b\"}'"},
    {"tableau dashboard d4", "select 1",
     R"({"tableau-query-origins": {"user-luid": "b2", "workbook-luid": "c3", "dashboard-luid": "d4"}})"},
    {"tableau workbook c3", "select 1",
     R"({"tableau-query-origins": {"workbook-luid": "c3", "dashboard-luid": ""}})"},
    {"metabase dashboard 3", R"(select 1 -- {"userId":42,"client":"Metabase","cardId":7,"dashboardId":3})"},
    {"metabase card 7", R"(select 1 -- {"client":"Metabase","cardId":7,"dashboardId":null})"},
    {"sigma workbook 1aB",
     R"(select 1 -- Sigma Σ {"sourceUrl":"https://app.sigmacomputing.com/a/workbook/Ann-Pay-1aB?:x=y"})"},
    {"sigma", R"(select 1 -- Sigma Σ {"kind":"adhoc","email":"ann@example.com"})"},
    {"powerbi", "select 1", R"({"PowerQuery":true,"Host":"PBI_SemanticModel_MWC"})"},
    {"hex project a1", R"(select 1 -- Hex query metadata: {"project_id": "a1", "project_name": "Pay"})"},
    {"mode report a1",
     R"(select 1 -- {"user":"@ann","url":"https://modeanalytics.com/a/reports/a1/runs/b"})"},
    {"superset", "select 1", "", "Apache Superset"},
    {"metabase", "select 1 -- a remark", "nightly", "Metabase_Metabase"},
    // What is not a plain id, or not in a comment, is not taken.
    {"dbt", R"(select 1 /* {"app": "dbt", "node_id": "ann@example.com"} */)"},
    {"", R"(select '/* {"app": "dbt", "node_id": "model.a.b"} */')"},
    {"", R"(select 1 /* } {"app": "dbt", */)", "{", "PythonConnector"},
};

TEST(Attribution, NamesTheToolAndItsDashboardOrModel) {
    for (const Case& one : cases) {
        EXPECT_EQ(attribute(outline(one.sql).comments, one.tag, one.application).label(), one.expected)
            << one.sql << one.tag;
    }
}

}  // namespace
}  // namespace firn::advisor
