"""A rewrite that does not compile costs the client nothing, and a retry gets the same bytes."""

import pytest
from snowflake.connector import ProgrammingError

from tests.e2e.support import (
    QUERY,
    QUERY_IDS,
    REWRITTEN,
    SUBMIT,
    ids_in,
    in_same_session,
    line_of,
    new_id,
    new_table,
    poll_to_end,
    treatment,
    wait_for_ledger,
)
from tests.harness import RawClient, connect, wait_for

ABORT = "/queries/v1/abort-request"
ORIGINAL = r"\)\s+where rn = 1"


@pytest.mark.parametrize("polls", [0, 2])
def test_the_original_is_sent_and_the_shape_quarantined(warehouse, firn, polls):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll("from orders", polls=polls)
    with connect(firn) as connection:
        first = connection.cursor().execute(QUERY)
        assert [row[0] for row in first] == QUERY_IDS
        again = connection.cursor().execute(f"-- the same shape\n{QUERY}")
    rewrite, original, _ = warehouse.received("from orders")
    assert original.sql == QUERY and original.request_id != rewrite.request_id
    line = firn.statement(first.sfqid)
    assert (line["action"], line["rewrite_query_id"], line["rewrite_error_code"]) == (
        "fell_back",
        rewrite.id,
        "000904",
    )
    assert firn.statement(again.sfqid)["reason"] == "quarantined"


def test_quarantine_outlasts_a_restart(warehouse, firn, client):
    warehouse.faults.refuse_to_compile(REWRITTEN, times=1)
    client.query(QUERY)
    firn.restart()
    client.close()
    assert treatment(firn, client.query(QUERY)) == ("forwarded", "quarantined")


@pytest.mark.parametrize("polls", [0, 1])
@pytest.mark.parametrize("prefix", ["", "create table never_made as "])
def test_the_clients_own_mistake_is_reported_in_its_own_text(warehouse, firn, prefix, polls):
    sql = prefix + QUERY.replace("updated_at", "no_such_column")
    warehouse.faults.answer_on_poll("no_such_column", polls=polls)
    failures = []
    for endpoint in (warehouse, firn, firn):
        with connect(endpoint) as connection, pytest.raises(ProgrammingError) as caught:
            connection.cursor().execute(sql)
        failures.append(caught.value)
    assert len({failure.msg.replace(failure.sfqid, "") for failure in failures}) == 1
    assert "invalid identifier" in failures[0].msg
    assert firn.statement(failures[2].sfqid)["reason"] != "quarantined"  # The rewrite was not to blame.


def test_other_errors_are_relayed(warehouse, firn, client):
    warehouse.faults.fail_while_running(REWRITTEN)
    line = line_of(firn, client.query(QUERY))
    assert (line["action"], line["outcome"], line["error_code"]) == ("rewritten", "failed", "100051")
    assert len(warehouse.queries) == 1


def test_a_write_whose_rewrite_does_not_compile_runs_once_as_written(warehouse, firn, client):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    sql, request_id = f"insert into {new_table(warehouse)} {QUERY}", new_id()
    assert treatment(firn, client.query(sql, request_id)) == ("fell_back", "did_not_compile")
    assert [(q.sql, q.request_id) for q in warehouse.queries if not q.describe_only] == [(sql, request_id)]
    assert treatment(firn, client.query(sql)) == ("forwarded", "quarantined")


def test_an_async_query_keeps_the_query_id_that_the_client_is_given(warehouse, firn, client):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    started = client.query(QUERY, asyncExec=True)
    assert ids_in(poll_to_end(client, started)) == QUERY_IDS
    assert [query.id for query in warehouse.executed()] == [started.json["data"]["queryId"]]
    assert treatment(firn, client.query(QUERY, asyncExec=True)) == ("forwarded", "quarantined")


def test_the_sql_api_falls_back_and_its_first_handle_goes_on_working(warehouse, firn):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll("from orders")
    with RawClient(firn) as client:
        body = {"statement": QUERY, "database": "DEMO", "schema": "PUBLIC"}
        handle = client.sql_api("POST", f"?requestId={new_id()}", body).json["statementHandle"]
        wait_for(lambda: client.sql_api("GET", f"/{handle}").status == 200)
        assert [int(row[0]) for row in client.sql_api("GET", f"/{handle}").json["data"]] == QUERY_IDS
    assert len(warehouse.executed()) == 1


def test_a_fallback_on_a_poll_uses_the_renewed_token(warehouse, firn):
    def expire_after(request, answer):
        response = answer(request)
        warehouse.tokens.expire_all()
        return response

    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll(REWRITTEN)
    warehouse.faults.intercept(expire_after, sql=REWRITTEN)
    with connect(firn) as connection:
        assert [row[0] for row in connection.cursor().execute(QUERY)] == QUERY_IDS


@pytest.mark.parametrize("restart", [False, True])
def test_an_abort_reaches_the_fallback(warehouse, firn, client, restart):
    warehouse.settings.hold_seconds = 0.05
    warehouse.faults.refuse_to_compile(REWRITTEN)
    gate = warehouse.faults.hold(ORIGINAL)
    request_id = new_id()
    reply = client.query(QUERY, request_id)
    while len(warehouse.queries) < 2:
        reply = client.request("GET", reply.json["data"]["getResultUrl"])
    gate.wait_until_reached()
    if restart:
        firn.restart()
        client.close()
    assert client.request("POST", ABORT, {"requestId": request_id, "sqlText": QUERY}).json["success"]
    assert poll_to_end(client, reply).json["code"] == "000604"


def test_an_abort_that_passes_the_fallback_is_sent_again(warehouse, firn, client, background):
    def let_the_fallback_arrive_afterwards(request, answer):
        response = answer(request)
        network.release()
        running.wait_until_reached()
        return response

    request_id = new_id()
    warehouse.faults.refuse_to_compile(REWRITTEN)
    network, running = warehouse.faults.hold_on_the_network(ORIGINAL), warehouse.faults.hold(ORIGINAL)
    warehouse.faults.intercept(let_the_fallback_arrive_afterwards, path=ABORT)
    reply = background(client.query, QUERY, request_id)
    network.wait_until_reached()
    with in_same_session(firn, client) as other:
        assert other.request("POST", ABORT, {"requestId": request_id, "sqlText": QUERY}).json["success"]
    assert reply.result().json["code"] == "000604"


def test_a_cancel_by_the_rewrites_query_id_reaches_the_fallback(warehouse, client):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll("from orders")
    warehouse.faults.hold(ORIGINAL)
    first = client.query(QUERY)
    client.request("GET", first.json["data"]["getResultUrl"])
    assert client.request("POST", f"/queries/{first.json['data']['queryId']}/abort-request").json["success"]
    assert poll_to_end(client, first).json["code"] == "000604"


def test_an_error_that_a_restart_leaves_no_way_round_says_whose_it_is(warehouse, firn, client):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll(REWRITTEN)
    running = client.query(QUERY)
    firn.restart()
    client.close()
    assert poll_to_end(client, running).json["message"].startswith("firn sent a rewrite of this statement")
    assert ids_in(client.query(QUERY)) == QUERY_IDS


def test_a_retry_gets_the_same_bytes_after_a_change_of_role(warehouse, start_firn, log_in):
    firn = start_firn({"bi": "team: bi\nmatch: {roles: [BI]}\nmode: enforce"})
    client = log_in(firn)
    for next_role in ["finance", "bi"]:
        request_id = new_id()
        warehouse.faults.status(503)
        assert client.query(QUERY, request_id, compress=True).status == 503
        client.query(f"use role {next_role}")
        assert ids_in(client.query(QUERY, request_id, compress=True)) == QUERY_IDS
        first, _, retry = warehouse.requests[-3:]
        assert retry.body == first.body
    assert [query.sql == QUERY for query in warehouse.executed("from orders")] == [False, True]


@pytest.mark.parametrize(("before", "after"), [("enforce", "off"), ("observe", "enforce")])
def test_a_retry_gets_the_same_bytes_after_a_crash_and_a_new_policy(
    warehouse, start_firn, log_in, before, after
):
    firn = start_firn({"a": f"team: a\nmode: {before}\nwrites: true"})
    client, request_id = log_in(firn), new_id()
    sql = f"insert into {new_table(warehouse)} {QUERY}"
    warehouse.faults.intercept(lambda request, answer: answer(request), times=int(before == "enforce"))
    warehouse.faults.reset_after_running()
    assert client.query(sql, request_id).status == 502
    wait_for_ledger(firn, request_id)
    firn.kill()
    firn.write_policy("a", f"team: a\nmode: {after}\nwrites: true")
    firn.start()
    client.close()
    assert client.query(sql, request_id).json["success"]
    first, retry = warehouse.requests_to(SUBMIT)[-2:]
    assert (retry.target, retry.raw_body) == (first.target, first.raw_body)
    assert (retry.sql == sql) == (before == "observe")
    assert len(warehouse.executed("insert")) == 1


@pytest.mark.parametrize("on_a_poll", [False, True])
def test_only_a_query_is_sent_again_under_a_restored_decision(warehouse, firn, client, on_a_poll):
    request_id = new_id()
    warehouse.faults.status(503)
    assert client.query(QUERY, request_id=request_id).status == 503
    firn.restart()
    client.close()
    if on_a_poll:
        warehouse.faults.answer_on_poll("insert")
    reply = poll_to_end(client, client.query("insert into orders (id) select nope", request_id=request_id))
    assert reply.json["code"] == "000904"
    assert len(warehouse.received("insert")) == 1


def test_an_sql_api_retry_gets_the_same_bytes_after_a_restart(warehouse, firn):
    target, body = f"?requestId={new_id()}", {"statement": QUERY, "database": "DEMO", "schema": "PUBLIC"}
    warehouse.faults.status(503)
    with RawClient(firn) as client:
        assert client.sql_api("POST", target, body).status == 503
        firn.write_policy("default", "team: everyone\nmode: off")
        firn.restart()
        client.close()
        line = firn.statement(client.sql_api("POST", target + "&retry=true", body).json["statementHandle"])
    first, retry = warehouse.requests
    assert retry.raw_body == first.raw_body
    assert (line["action"], line["user"]) == ("rewritten", "ANALYST")


def test_retries_and_other_replicas_arrive_at_the_same_fallback(warehouse, start_firn, log_in):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    one, other, request_id = log_in(start_firn()), log_in(start_firn()), new_id()
    replies = [client.query(QUERY, request_id) for client in (one, one, other)]
    assert [ids_in(reply) for reply in replies] == [QUERY_IDS] * 3
    assert len(warehouse.executed()) == 1
