"""A write waits for its compile check. Meanwhile it keeps its place in its session, and can be cancelled."""

import pytest

from tests.e2e.support import (
    QUERY,
    SUBMIT,
    delay_on_the_network,
    fail_after_compile_check,
    in_same_session,
    new_id,
    new_table,
    treatment,
    wait_until_idle,
)
from tests.warehouse import errors


@pytest.fixture
def firn(start_firn):
    return start_firn(flags={"--use-wait-ms": 60_000})


@pytest.fixture
def table(warehouse):
    return new_table(warehouse)


@pytest.fixture
def start_write(warehouse, client, table, background):
    """Returns the future of an INSERT's reply, and the gate at which its check waits."""

    def start(request_id=None):
        gate = warehouse.faults.hold("insert", times=1)
        reply = background(client.query, f"insert into {table} {QUERY}", request_id)
        gate.wait_until_reached()
        return reply, gate

    return start


def count(warehouse, table):
    wait_until_idle(warehouse)
    return warehouse.run(f"select count(*) from {table}")[0][0]


def test_a_rollback_does_not_pass_the_write(warehouse, firn, client, table, background):
    client.query("begin")
    gate = warehouse.faults.hold_on_the_network("insert")
    reply = background(client.query, f"insert into {table} {QUERY}")
    gate.wait_until_reached()
    with in_same_session(firn, client) as other:
        assert other.query("rollback").json["success"]
    gate.release()
    assert treatment(firn, reply.result()) == ("forwarded", "session_changed")
    assert count(warehouse, table) == 0


@pytest.mark.parametrize("sql", ["select 1", "show tables"])
def test_a_look_neither_waits_nor_costs_the_rewrite(warehouse, firn, client, table, background, sql):
    gate = warehouse.faults.hold_on_the_network("insert")
    reply = background(client.query, f"insert into {table} {QUERY}")
    gate.wait_until_reached()
    with in_same_session(firn, client) as other:
        assert other.query(sql).json["success"]
    gate.release()
    assert treatment(firn, reply.result()) == ("rewritten", "enforced")


def test_a_logout_does_not_pass_the_write(warehouse, firn, client, table, background):
    insert = f"insert into {table} {QUERY}"
    deliver = delay_on_the_network(warehouse, "insert", lambda: background(client.query, insert))
    with in_same_session(firn, client) as other:
        other.request("POST", "/session?delete=true", {})
    assert deliver().json["success"]


def test_the_abort_of_a_write_that_was_refused_is_sent_once(warehouse, client, table):
    request_id = new_id()
    fail_after_compile_check(warehouse, 429)
    client.query(f"insert into {table} {QUERY}", request_id)
    client.request("POST", "/queries/v1/abort-request", {"requestId": request_id})
    assert len(warehouse.requests_to("abort-request")) == 1


def test_an_abort_does_not_wait_for_the_check(warehouse, firn, client, table, start_write):
    request_id = new_id()
    reply, gate = start_write(request_id)
    with in_same_session(firn, client) as other:
        other.request("POST", f"/queries/v1/abort-request?requestId={new_id()}", {"requestId": request_id})
    assert reply.result().json["code"] == "000604"
    assert not warehouse.received("insert")[0].done.is_set()
    gate.release()
    assert count(warehouse, table) == 0


def test_cancelling_the_check_in_snowflake_cancels_the_write(warehouse, firn, log_in, table, start_write):
    """As SYSTEM$CANCEL_ALL_QUERIES does, which dbt sends when it is interrupted."""
    reply, _ = start_write()
    (check,) = warehouse.received("insert")
    assert log_in(firn).request("POST", f"/queries/{check.id}/abort-request", {}).json["success"]
    assert (reply.result().json["code"], count(warehouse, table)) == ("000604", 0)


def test_the_check_is_never_combined_with_execution(warehouse, client, table):
    target = f"{SUBMIT}?requestId={new_id()}&combinedDescribe=true"
    client.request("POST", target, {"sqlText": f"insert into {table} {QUERY}"})
    targets = [request.target.partition("&")[2] for request in warehouse.requests_to(SUBMIT)]
    assert targets == ["combinedDescribe=false", "combinedDescribe=true"]


def test_a_name_in_an_error_is_not_taken_for_a_line_of_the_rewrite(warehouse, client):
    def exists(query):
        if not query.describe_only:
            raise errors.compilation_error("002002", "42710", "Object '\"order line 1\"' already exists.")

    warehouse.faults.on_statement(exists, "create table")
    reply = client.query(f'create table "order line 1" as {QUERY}')
    assert reply.json["message"].startswith("SQL compilation error")
