"""What a trial sends, what it leaves out, and that clients never notice."""

import json

import pytest

from tests.harness import run_firn, shop, trials, wait_for
from tests.shadow.support import TILE, metric, policy


def runs(warehouse):
    return [query for query in trials.trial_queries(warehouse, "row_number") if not query.describe_only]


def test_a_trial_runs_in_the_clients_context_and_no_row_or_literal_leaks(start, warehouse):
    dashboard = start(paramstyle="qmark", session_parameters={"TIMEZONE": "Asia/Tokyo"})
    dashboard.run("alter session set week_start = 1")
    sql = TILE.replace("id < {}", "id < 987654321 and status <> ?")
    assert dashboard.trial(sql, ["a-secret-status"])["finding"] == "same"

    assert ["qualify" in run.sql.lower() for run in runs(warehouse)] == [False, True, False, False, True]
    for run in runs(warehouse):
        assert (run.user, run.role, run.warehouse) == ("FIRN", "BI", trials.TRIAL_WAREHOUSE)
        assert (run.database, run.schema) == ("DEMO", "PUBLIC")
        assert run.bindings == {"1": {"type": "TEXT", "value": "a-secret-status"}}
        assert (run.parameters["TIMEZONE"], run.parameters["WEEK_START"]) == ("Asia/Tokyo", 1)
        assert run.parameters["USE_CACHED_RESULT"] is False
        assert warehouse.requests_to(f"^/queries/{run.id}/result") == []
    assert trials.trial_queries(warehouse, "use secondary roles none")
    assert runs(warehouse)[0].session.closed

    kept = dashboard.firn.admin("/report").encode() + dashboard.firn.output().encode()
    dashboard.firn.stop()
    kept += b"".join(file.read_bytes() for file in dashboard.firn.state.iterdir())
    for secret in ["a-secret-status", "987654321", "PRIVATE KEY", *warehouse.tokens.issued()]:
        assert secret.encode() not in kept


def test_names_in_firns_own_sql_are_quoted(start, warehouse):
    role = 'BI"; drop table orders; --'
    for user in ("ANALYST", "FIRN"):
        warehouse.account.users[user].roles = [*warehouse.account.users[user].roles, role]
    warehouse.add_warehouse(trials.TRIAL_WAREHOUSE)
    dashboard = start(policy().replace("[BI]", "[BI*]"))
    dashboard.run('use role "BI""; drop table orders; --"')
    assert dashboard.trial()["finding"] == "same"
    assert {run.role for run in runs(warehouse)} == {role}


def test_of_a_write_only_the_query_is_tried(start, warehouse):
    warehouse.run("create or replace table latest (id int, customer_id int, amount number(10, 2))")
    dashboard = start(policy(more="writes: true"))
    assert dashboard.settle("insert into latest " + TILE)[-1] == "proven"
    assert dashboard.run("insert into latest " + TILE)["action"] == "rewritten"
    assert trials.trial_queries(warehouse, "insert") == []
    assert warehouse.run("select count(*) from latest") == [(4 * 4,)]


def test_what_cannot_be_repeated_is_skipped_with_its_reason(start, warehouse):
    dashboard = start()
    dashboard.run("create temporary table mine as select * from orders")
    assert dashboard.trial(TILE.replace("orders", "mine"))["reason"] == "temporary_table"
    assert (
        dashboard.trial(TILE.replace("id <", "sign(id) = 1 and even(id) <"))["reason"] == "unknown_function"
    )
    dashboard.run("begin")
    assert dashboard.trial()["reason"] == "open_transaction"
    dashboard.run("commit")
    dashboard.run("use role finance")
    assert dashboard.trial()["reason"] == "role_not_listed"
    assert trials.trial_queries(warehouse) == []
    assert metric(dashboard.firn, "firn_trials_skipped_total") == 4
    dashboard.run("use role bi")
    assert dashboard.trial()["finding"] == "same"


def test_a_stuck_trial_delays_no_client_and_is_cancelled_when_firn_stops(start, warehouse):
    dashboard = start()
    gate = warehouse.faults.hold("qualify")
    dashboard.run()
    gate.wait_until_reached()
    for descending in ("", " desc"):
        assert dashboard.run(TILE + descending)["outcome"] == "succeeded"
    (stuck,) = warehouse.received("qualify")  # One trial at a time.
    assert dashboard.firn.stop() == 0
    assert stuck.cancelled.is_set()
    dashboard.firn.start()


def test_a_trial_that_takes_too_long_is_cancelled_upstream(start, warehouse):
    dashboard = start(flags={"--trial-timeout": 6})
    dashboard.run("select count(*) from orders")  # The stand-in's first query is slow.
    warehouse.faults.hold("qualify")
    wait_for(lambda: dashboard.trial()["reason"] == "timed_out" and warehouse.received("qualify"))
    assert all(query.cancelled.is_set() for query in warehouse.received("qualify"))


def test_a_token_that_expires_in_mid_trial_is_renewed(start, warehouse):
    def expire_first(request, answer):
        warehouse.tokens.expire_all()
        return answer(request)

    warehouse.faults.intercept(expire_first, sql="hash_agg")
    assert start().trial()["finding"] == "same"
    assert warehouse.requests_to("token-request")


def test_a_role_that_is_not_granted_costs_nothing_and_blames_no_shape(start):
    dashboard = start(policy().replace("[BI]", "[FINANCE]"), role="FINANCE")
    event = dashboard.trial()
    assert (event["event"], event["reason"], event["code"]) == ("trial_skipped", "service_failed", "003013")
    wait_for(lambda: json.loads(dashboard.firn.admin("/report.json"))["total"]["credits_spent"] == 0)
    assert dashboard.verdict()["trials"] == 0


def test_the_kill_switch_stops_trials(start, warehouse):
    dashboard = start()
    run_firn("pause", "--state", dashboard.firn.state)
    wait_for(lambda: metric(dashboard.firn, "firn_paused"))
    assert dashboard.run()["reason"] == "paused"
    run_firn("resume", "--state", dashboard.firn.state)
    wait_for(lambda: not metric(dashboard.firn, "firn_paused"))
    dashboard.trial()
    assert trials.trial_queries(warehouse, "id < 1000") == []


JOIN = """select o.id from orders o
left join (select code from codes group by code) c on c.code = o.customer_id order by 1"""


def test_the_catalog_is_fetched_and_ddl_drops_a_table_from_it(start, warehouse):
    warehouse.run("create or replace table codes (code int)")
    dashboard = start(policy("enforce"))
    assert "remove_unused_joins" in dashboard.run(JOIN)["rules"]
    dashboard.run("alter table codes add column label varchar")
    assert "remove_unused_joins" not in dashboard.run(JOIN)["rules"]
    before, after = wait_for(
        lambda: (
            trials.events(dashboard.firn, "catalog_changed")[1:]
            and trials.events(dashboard.firn, "catalog_changed")
        )
    )
    assert after["tables"] == before["tables"] - 1


def test_the_catalog_is_refreshed(start, warehouse):
    warehouse.run("drop table if exists codes")
    dashboard = start(policy("enforce"), flags={"--catalog-refresh-hours": 1e-9})
    warehouse.run("create table codes (code int)")
    wait_for(lambda: "remove_unused_joins" in dashboard.run(JOIN)["rules"])


@pytest.mark.parametrize(
    ("key", "cause"), [("", "is empty"), (shop.token_of("FIRN"), "not a PEM private key")]
)
def test_a_key_that_cannot_be_used_stops_firn_from_starting(start_firn, service_flags, key, cause):
    service_flags["--service-key-file"].write_text(key)
    with pytest.raises(RuntimeError, match=cause):
        start_firn(flags=service_flags)
