"""DDL that the catalog does not show yet, or never will. No sum may come out wrong."""

import os
import signal
import time

import pytest

from tests.e2e.support import (
    STORE_TOTAL,
    TOTAL,
    during_compile_check,
    events,
    fail_after_compile_check,
    new_id,
    poll_to_end,
    retry,
    treatment,
    wait_until_idle,
)
from tests.harness import RawClient, wait_for
from tests.warehouse.messages import Response

IN_DOUBT = ("forwarded", "catalog_in_doubt")
TEXT_KEYS = "select '1'::text k union all select '01'"
RETYPE = f"create or replace table demo.numbers.d as {TEXT_KEYS}"


def total(firn, client, request_id=None):
    reply = client.query(TOTAL, request_id)
    return reply.json["data"]["rowset"][0][0], treatment(firn, reply)


@pytest.fixture
def export_again(tmp_path):
    """The same tables, in a file that is newer than any DDL so far."""

    def export(firn):
        file = tmp_path / "catalog.csv"
        file.write_text(file.read_text() + "\n")
        os.utime(file, (time.time(), time.time()))
        before = len(events(firn, "catalog_changed"))
        firn.signal(signal.SIGHUP)
        wait_for(lambda: 4 in [event["tables"] for event in events(firn, "catalog_changed")[before:]])

    return export


@pytest.mark.parametrize("event", ["new catalog", "restart"])
@pytest.mark.parametrize(
    "statements",
    [
        [f"create temporary table d as {TEXT_KEYS}"],
        [f"create temporary table draft as {TEXT_KEYS}", "alter table draft rename to d"],
    ],
    ids=["created", "renamed"],
)
def test_a_temporary_table_goes_on_hiding_the_listed_one(
    two_schemas, log_in, export_again, statements, event
):
    firn, client = two_schemas
    for statement in statements:
        assert client.query(statement).json["success"]
    if event == "restart":
        firn.restart()
        client.close()
    else:
        export_again(firn)
    assert total(firn, client) == ("200", IN_DOUBT)
    other = log_in(firn)
    other.query("use schema numbers")
    assert total(firn, other) == ("100", ("rewritten", "enforced"))


@pytest.mark.parametrize("how", ["not polled", "reset", "504", "SQL API"])
def test_ddl_counts_before_its_outcome_is_known(warehouse, two_schemas, log_in, how):
    firn, reader = two_schemas
    if how == "reset":
        warehouse.faults.reset_after_running(sql="create")
    elif how == "504":
        warehouse.faults.intercept(lambda request, answer: answer(request) and Response(504), sql="create")
    else:
        warehouse.faults.answer_on_poll("create")
    if how == "SQL API":
        assert log_in(firn).sql_api("POST", "", {"statement": RETYPE}).status == 202
    else:
        log_in(firn).query(RETYPE)
    wait_until_idle(warehouse)
    assert total(firn, reader) == ("200", IN_DOUBT)


def test_async_ddl_outdates_an_export_that_was_made_while_it_ran(
    warehouse, two_schemas, log_in, export_again
):
    firn, reader = two_schemas
    writer, gate = log_in(firn), warehouse.faults.hold("create")
    submitted = writer.query(RETYPE, asyncExec=True)
    export_again(firn)
    gate.release()
    wait_until_idle(warehouse)
    assert total(firn, reader) == ("200", IN_DOUBT)
    assert poll_to_end(writer, submitted).json["success"]
    assert total(firn, reader) == ("200", ("forwarded", "no_rule_applies"))


@pytest.mark.parametrize("how", ["fails", "is refused"])
def test_ddl_that_does_not_run_costs_no_rewrite(warehouse, two_schemas, how):
    firn, client = two_schemas
    if how == "fails":
        warehouse.faults.fail_while_running("create")
    else:
        warehouse.faults.status(429)
    client.query(RETYPE)
    assert total(firn, client) == ("100", ("rewritten", "enforced"))


@pytest.mark.parametrize("exports", [False, True])
def test_a_query_that_is_retried_after_ddl_goes_as_written(warehouse, two_schemas, export_again, exports):
    (firn, client), request_id = two_schemas, new_id()
    warehouse.faults.status(429)
    client.query(TOTAL, request_id)
    client.query(RETYPE)
    if exports:
        export_again(firn)
    assert total(firn, client, request_id) == ("200", IN_DOUBT)


def test_ddl_during_a_compile_check_stops_the_rewrite(warehouse, two_schemas, log_in):
    firn, client = two_schemas
    other = log_in(firn)
    during_compile_check(warehouse, "insert", lambda: other.query(RETYPE))
    assert treatment(firn, client.query(STORE_TOTAL)) == IN_DOUBT
    assert warehouse.run("select * from sums") == [(200,)]


def lose_the_writes_reply(warehouse, sql):
    def answer_only_the_check(request, answer):
        response = answer(request)
        return response if request.json.get("describeOnly") else Response(503)

    warehouse.faults.intercept(answer_only_the_check, times=2, sql=sql)


@pytest.mark.parametrize(
    "ddl",
    [
        "create schema if not exists demo.numbers",
        "create temporary table d (k text)",
        "alter table d add column note text",
        "create or replace table d as select nope from f",
        "create or replace table demo.public.unrelated (a int)",
    ],
)
def test_harmless_ddl_does_not_fail_the_retry_of_a_write(warehouse, two_schemas, log_in, export_again, ddl):
    (firn, client), request_id = two_schemas, new_id()
    lose_the_writes_reply(warehouse, "insert")
    assert client.query(STORE_TOTAL, request_id).status == 503
    other = log_in(firn)
    other.query("use schema numbers")
    assert other.query(ddl).json["success"] == ("nope" not in ddl)
    export_again(firn)
    assert retry(client, STORE_TOTAL, request_id).json["success"]
    assert warehouse.run("select * from sums") == [(100,)]


@pytest.mark.parametrize("ddl", [RETYPE, f"create temporary table d as {TEXT_KEYS}"])
def test_a_write_that_may_have_run_is_not_repeated_on_other_types(warehouse, two_schemas, ddl):
    (_, client), request_id = two_schemas, new_id()
    fail_after_compile_check(warehouse, 503)
    assert client.query(STORE_TOTAL, request_id).status == 503
    client.query(ddl)
    assert retry(client, STORE_TOTAL, request_id).json["message"].startswith("firn did not repeat")
    assert warehouse.run("select * from sums") == []


@pytest.mark.parametrize("status", [429, 503])
def test_ddl_counts_if_only_its_retry_comes_after_a_restart(warehouse, two_schemas, status):
    (firn, client), request_id = two_schemas, new_id()
    warehouse.faults.status(status)
    client.query(RETYPE, request_id)
    client.close()
    firn.restart()
    assert retry(client, RETYPE, request_id).json["success"]
    assert total(firn, client)[0] == "200"


def test_a_temporary_table_counts_for_an_older_querys_retry_after_a_restart(warehouse, two_schemas):
    (firn, client), request_id = two_schemas, new_id()
    warehouse.faults.status(429)
    client.query(TOTAL, request_id)
    client.query(f"create temporary table d as {TEXT_KEYS}")
    client.close()
    firn.restart()
    assert retry(client, TOTAL, request_id).json["data"]["rowset"] == [["200"]]


def test_a_status_that_says_so_ends_async_ddl(warehouse, two_schemas, export_again):
    firn, client = two_schemas
    submitted = client.query("create or replace table d as select 1 k", asyncExec=True)
    wait_until_idle(warehouse)
    client.request("GET", f"/monitoring/queries/{submitted.json['data']['queryId']}")
    export_again(firn)
    assert total(firn, client) == ("100", ("rewritten", "enforced"))


def test_the_ddl_of_an_unknown_session_counts_unless_snowflake_refuses_the_session(
    warehouse, two_schemas, log_in
):
    firn, client = two_schemas
    with RawClient(firn) as stranger:
        stranger.query(RETYPE)
        assert total(firn, client) == ("100", ("rewritten", "enforced"))
        stranger.token = log_in(warehouse).token
        warehouse.faults.reset_after_running(sql="create")
        stranger.query(RETYPE)
    assert total(firn, client) == ("200", IN_DOUBT)


def test_a_statements_own_ddl_does_not_stop_its_rewrite_or_its_retry(warehouse, two_schemas):
    (firn, client), request_id = two_schemas, new_id()
    replace = f"create or replace table f as {TOTAL}"
    lose_the_writes_reply(warehouse, "create")
    assert client.query(replace, request_id).status == 503
    assert treatment(firn, client.query(replace, request_id)) == ("rewritten", "enforced")
