"""One of a client's threads changes the session while another's rewrite is with Snowflake."""

import pytest

from tests.e2e.support import (
    QUERY,
    QUERY_IDS,
    REWRITTEN,
    SUBMIT,
    delay_on_the_network,
    ids_in,
    in_same_session,
    metric,
    new_id,
    poll_to_end,
    treatment,
    wait_until_idle,
)
from tests.harness import wait_for

LONGER_THAN_ANY_TEST = {"--use-wait-ms": 1_000_000}
USE = "use schema elsewhere"
CHANGES_OF_NO_NAME = ["alter session set query_tag = 'a'", "use warehouse compute_wh"]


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

    def send(firn, client):
        return delay_on_the_network(warehouse, REWRITTEN, lambda: on_another_thread(firn, client, QUERY))

    return send


def wait_until_held(firn, statements=1):
    wait_for(lambda: metric(firn, "firn_statements_held_total") == statements)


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
    wait_until_held(firn)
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
    wait_until_held(firn)
    warehouse.faults.refuse_to_compile(REWRITTEN)
    reply = deliver()
    assert (ids_in(reply), treatment(firn, reply)) == (QUERY_IDS, ("fell_back", "did_not_compile"))
    assert use.result().json["success"]


def test_nothing_else_waits_for_a_rewrite(elsewhere, start_firn, log_in, delay_rewrite):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST)
    client = log_in(firn)
    deliver = delay_rewrite(firn, client)
    for sql in ["select 1", "show tables", "alter session set timezone = 'UTC'", *CHANGES_OF_NO_NAME]:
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
    wait_until_held(firn)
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
    on_another_thread(firn, client, USE)
    wait_until_held(firn)
    assert firn.stop() == 0
    assert not was_sent(warehouse, USE)


@pytest.mark.parametrize("polled", [False, True])
@pytest.mark.parametrize("use_is_async", [False, True])
def test_the_text_of_a_failed_rewrite_does_not_run_after_a_use(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, polled, use_is_async
):
    firn = start_firn(flags={"--use-wait-ms": 0})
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


def test_statements_behind_a_held_use_keep_their_order(
    elsewhere, start_firn, log_in, delay_rewrite, on_another_thread
):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST | {"--threads": 4})
    client = log_in(firn)
    deliver = delay_rewrite(firn, client)
    count = "select count(*) from orders"
    replies = []
    for sql in [USE, count, "use schema public", "use schema public", count]:
        replies.append(on_another_thread(firn, client, sql))
        wait_until_held(firn, len(replies))
    assert ids_in(deliver()) == QUERY_IDS
    assert [ids_in(replies[index].result()) for index in (1, 4)] == [[1], [8]]


def test_plain_statements_in_the_queue_keep_their_order_too(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, on_another_thread
):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST | {"--threads": 4})
    client = log_in(firn)
    deliver = delay_rewrite(firn, client)
    statements, replies = [USE, *(f"select {number}" for number in range(8))], []
    for sql in statements:
        replies.append(on_another_thread(firn, client, sql))
        wait_until_held(firn, len(replies))
    deliver()
    assert all(reply.result().json["success"] for reply in replies)
    assert [query.sql for query in warehouse.queries[-len(statements) :]] == statements


def test_the_queue_ends_although_the_session_stays_busy(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, on_another_thread
):
    firn = start_firn(flags={"--use-wait-ms": 300})
    client = log_in(firn)
    delay_rewrite(firn, client)
    warehouse.faults.hold("use schema")
    sent = []

    def is_sent_at_once():
        held = metric(firn, "firn_statements_held_total")
        sent.append(on_another_thread(firn, client, f"{USE} /* {len(sent)} */"))
        wait_for(lambda: was_sent(warehouse, f"{USE} /* {len(sent) - 1} */"))
        return metric(firn, "firn_statements_held_total") == held

    assert any(is_sent_at_once() for _ in range(14))


def test_a_retry_does_not_queue_behind_a_use(
    warehouse, elsewhere, start_firn, log_in, delay_rewrite, on_another_thread
):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST)
    client, request_id = log_in(firn), new_id()
    warehouse.faults.status(503)
    client.query("select 42", request_id)
    delay_rewrite(firn, client)
    on_another_thread(firn, client, USE)
    wait_until_held(firn)
    assert client.query("select 42", request_id).json["success"]


@pytest.fixture
def held_use(elsewhere, start_firn, log_in, delay_rewrite, on_another_thread):
    """A session whose USE waits until `deliver` is called."""
    firn = start_firn(flags=LONGER_THAN_ANY_TEST | {"--threads": 4})
    client = log_in(firn)

    def hold():
        deliver = delay_rewrite(firn, client)
        on_another_thread(firn, client, USE)
        wait_until_held(firn)
        return deliver

    return firn, client, hold


@pytest.mark.parametrize("first_attempt", ["refused", "held"])
def test_the_retry_of_a_statement_that_has_not_run_queues(
    warehouse, held_use, on_another_thread, first_attempt
):
    firn, client, hold = held_use
    count, request_id = "select count(*) from orders", new_id()
    if first_attempt == "refused":
        warehouse.faults.status(429)
        client.query(count, request_id)
    deliver = hold()
    if first_attempt == "held":
        on_another_thread(firn, client, count, request_id)
        wait_until_held(firn, 2)
    retry = on_another_thread(firn, client, count, f"{request_id}&retryCount=1")
    wait_until_held(firn, 3 if first_attempt == "held" else 2)
    deliver()
    assert ids_in(retry.result()) == [1]


def test_a_held_retry_that_is_aborted_never_runs(warehouse, held_use, on_another_thread):
    firn, client, hold = held_use
    sql, request_id = "select 42", new_id()
    warehouse.faults.status(429)
    client.query(sql, request_id)
    deliver = hold()
    retry = on_another_thread(firn, client, sql, request_id)
    wait_until_held(firn, 2)
    abort = client.request("POST", "/queries/v1/abort-request", {"sqlText": sql, "requestId": request_id})
    assert (abort.json["success"], retry.result().json["code"]) == (True, "000604")
    deliver()
    assert warehouse.executed(sql) == []


def test_a_logout_waits_for_held_statements(held_use, on_another_thread, background):
    firn, client, hold = held_use
    deliver = hold()
    count = on_another_thread(firn, client, "select count(*) from orders")
    wait_until_held(firn, 2)
    logout = background(client.request, "POST", "/session?delete=true", {})
    wait_until_held(firn, 3)
    deliver()
    assert (ids_in(count.result()), logout.result().json["success"]) == ([1], True)


def test_a_use_waits_for_the_text_that_replaces_a_rewrite_on_a_poll(
    warehouse, elsewhere, start_firn, log_in, on_another_thread, background
):
    firn = start_firn(flags=LONGER_THAN_ANY_TEST)
    client = log_in(firn)
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll(REWRITTEN)
    running = client.query(QUERY)
    deliver = delay_on_the_network(warehouse, "row_number", lambda: background(poll_to_end, client, running))
    use = on_another_thread(firn, client, USE)
    wait_until_held(firn)
    assert ids_in(deliver()) == QUERY_IDS
    assert use.result().json["success"]


@pytest.mark.parametrize("sql", CHANGES_OF_NO_NAME)
def test_a_change_of_tag_or_warehouse_does_not_stop_a_fallback(warehouse, firn, client, sql):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll(REWRITTEN)
    running = client.query(QUERY)
    client.query(sql, asyncExec=True)
    assert ids_in(poll_to_end(client, running)) == QUERY_IDS
