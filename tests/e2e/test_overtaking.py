"""One of a client's threads changes the session while another's rewrite is with Snowflake."""

import threading

import pytest

from tests.e2e.support import (
    QUERY,
    QUERY_IDS,
    REWRITTEN,
    SUBMIT,
    ids_in,
    in_same_session,
    new_id,
    poll_to_end,
    treatment,
    wait_until_idle,
)
from tests.harness import wait_for

LONGER_THAN_ANY_TEST = {"--use-wait-ms": 1_000_000}
USE = "use schema elsewhere"


@pytest.fixture
def elsewhere(warehouse):
    """A schema in which QUERY has other rows."""
    warehouse.run(
        "create schema if not exists demo.elsewhere;"
        "create or replace table demo.elsewhere.orders as select * from demo.public.orders where id = 1"
    )


@pytest.fixture
def on_another_thread(background):
    def submit(firn, client, *arguments, **fields):
        def run():
            with in_same_session(firn, client) as other:
                return other.query(*arguments, **fields)

        return background(run)

    return submit


@pytest.fixture
def delay_rewrite(warehouse, on_another_thread):
    """Sends QUERY and keeps its rewrite on the network. Returns a call that delivers it."""
    has_left, may_arrive = threading.Event(), threading.Event()

    def arrive_late(request, answer):
        has_left.set()
        may_arrive.wait(60)
        return answer(request)

    def send(firn, client):
        warehouse.faults.intercept(arrive_late, sql=REWRITTEN)
        reply = on_another_thread(firn, client, QUERY)
        assert has_left.wait(60)

        def deliver():
            may_arrive.set()
            return reply.result()

        return deliver

    yield send
    may_arrive.set()


def wait_until_firn_has_it(firn, client, change):
    """Once it has, firn stops rewriting the session's statements, but does not hold them up."""
    probe = f'{QUERY} /* "probe" */'
    wait_for(lambda: change.done() or treatment(firn, client.query(probe))[0] == "forwarded")


def was_sent(warehouse, sql):
    return any(request.sql == sql for request in warehouse.requests_to(SUBMIT))


@pytest.mark.parametrize(
    "sql", [USE, f"execute immediate '{USE}'", "alter session set quoted_identifiers_ignore_case = true"]
)
def test_a_change_of_session_waits_for_a_rewrite_on_its_way(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, on_another_thread, sql
):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST | {"--threads": 4})
    client = log_in(firn)
    deliver = delay_rewrite(firn, client)
    change = on_another_thread(firn, client, sql)
    wait_until_firn_has_it(firn, client, change)
    assert not was_sent(warehouse, sql)
    assert ids_in(deliver()) == QUERY_IDS
    assert change.result().status == 200
    assert was_sent(warehouse, sql)


def test_a_use_also_waits_for_the_text_that_replaces_a_failed_rewrite(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, on_another_thread
):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST)
    client = log_in(firn)
    deliver = delay_rewrite(firn, client)
    use = on_another_thread(firn, client, USE)
    wait_until_firn_has_it(firn, client, use)
    warehouse.faults.refuse_to_compile(REWRITTEN)
    reply = deliver()
    assert (ids_in(reply), treatment(firn, reply)) == (QUERY_IDS, ("fell_back", "did_not_compile"))
    assert use.result().json["success"]


def test_nothing_else_waits_for_a_rewrite(elsewhere, start_firn, log_in, delay_rewrite):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST)
    client = log_in(firn)
    deliver = delay_rewrite(firn, client)
    for sql in ["select 1", "show tables", "alter session set timezone = 'UTC'"]:
        assert client.query(sql).status == 200
    assert log_in(firn).query(USE).json["success"]
    assert ids_in(deliver()) == QUERY_IDS


@pytest.mark.parametrize("ending", ["rows", "still running", "503", "reset"])
def test_a_use_does_not_wait_for_an_attempt_that_is_over(warehouse, elsewhere, start_firn, log_in, ending):
    client = log_in(start_firn(flags=LONGER_THAN_ANY_TEST))
    if ending == "still running":
        warehouse.faults.answer_on_poll(REWRITTEN)
    elif ending == "503":
        warehouse.faults.status(503)
    elif ending == "reset":
        warehouse.faults.reset_before_running()
    client.query(QUERY)
    assert client.query(USE).json["success"]


def test_a_use_waits_for_a_long_query_only_up_to_the_limit(
    warehouse, elsewhere, start_firn, log_in, on_another_thread
):
    firn = start_firn(flags={"--use-wait-ms": 200})
    client, gate = log_in(firn), warehouse.faults.hold(REWRITTEN)
    query = on_another_thread(firn, client, QUERY)
    gate.wait_until_reached()
    assert client.query(USE).json["success"]
    assert not query.done()
    gate.release()
    assert query.result().json["success"]


def test_a_use_that_is_aborted_while_it_waits_never_runs(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, on_another_thread
):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST)
    client, request_id = log_in(firn), new_id()
    deliver = delay_rewrite(firn, client)
    use = on_another_thread(firn, client, USE, request_id)
    wait_until_firn_has_it(firn, client, use)
    client.request("POST", "/queries/v1/abort-request", {"sqlText": USE, "requestId": request_id})
    assert use.result().json["code"] == "000604"
    assert ids_in(deliver()) == QUERY_IDS
    assert not was_sent(warehouse, USE)


def test_a_waiting_use_does_not_outlast_the_drain(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, on_another_thread
):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST | {"--drain-timeout": 0.1})
    client = log_in(firn)
    delay_rewrite(firn, client)
    wait_until_firn_has_it(firn, client, on_another_thread(firn, client, USE))
    assert firn.stop() == 0
    assert not was_sent(warehouse, USE)


@pytest.mark.parametrize("polled", [False, True])
@pytest.mark.parametrize("use_is_async", [False, True])
def test_the_text_of_a_failed_rewrite_does_not_run_after_a_use(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, polled, use_is_async
):
    firn = start_firn(flags={"--use-wait-ms": 1})
    client = log_in(firn)
    warehouse.faults.refuse_to_compile(REWRITTEN)
    if polled:
        warehouse.faults.answer_on_poll(REWRITTEN)
    deliver = delay_rewrite(firn, client)
    client.query(USE, asyncExec=use_is_async)
    wait_until_idle(warehouse)
    reply = poll_to_end(client, deliver())
    assert reply.json["message"].startswith("firn sent a rewrite")
    assert not was_sent(warehouse, QUERY)
