"""DDL that the catalog does not show yet, or never will. No sum may come out wrong."""

import os
import signal
import time

import pytest

from tests.e2e.support import (
    TOTAL,
    during_compile_check,
    events,
    new_id,
    poll_to_end,
    treatment,
    wait_until_idle,
)
from tests.harness import wait_for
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
    assert treatment(firn, client.query(f"insert into demo.public.sums {TOTAL}")) == IN_DOUBT
    assert warehouse.run("select * from sums") == [(200,)]


def test_a_statements_own_ddl_does_not_stop_its_rewrite_or_its_retry(warehouse, two_schemas):
    (firn, client), request_id = two_schemas, new_id()
    replace = f"create or replace table f as {TOTAL}"

    def lose_the_writes_reply(request, answer):
        response = answer(request)
        return response if request.json.get("describeOnly") else Response(503)

    warehouse.faults.intercept(lose_the_writes_reply, times=2, sql="create")
    assert client.query(replace, request_id).status == 503
    assert treatment(firn, client.query(replace, request_id)) == ("rewritten", "enforced")
