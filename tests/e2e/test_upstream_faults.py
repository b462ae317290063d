"""Whatever goes wrong upstream, firn says so as a network would, and never repeats a statement by itself."""

import contextlib
import http.client
import ssl

import pytest

from tests.e2e.support import (
    QUERY,
    QUERY_IDS,
    REWRITTEN,
    SUBMIT,
    events,
    ids_in,
    metric,
    new_table,
    treatment,
)
from tests.harness import connect, wait_for

FAULTS = {
    "429": lambda faults: faults.status(429, sql="^insert"),
    "503": lambda faults: faults.status(503, sql="^insert"),
    "reset before running": lambda faults: faults.reset_before_running(sql="^insert"),
    "reset after running": lambda faults: faults.reset_after_running(sql="^insert"),
    "reset mid-reply": lambda faults: faults.reset_mid_reply(sql="^insert"),
}
RETRIED_BY_THE_CONNECTOR = [fault for fault in FAULTS if fault != "reset mid-reply"]


def spare_the_compile_check(warehouse):
    warehouse.faults.intercept(lambda request, answer: answer(request), sql="^insert")


def times_inserted(warehouse, table):
    return warehouse.run(f"select count(*) from {table}")[0][0] / len(QUERY_IDS)


def test_upstream_is_down_and_comes_back(warehouse, firn, client):
    warehouse.server.stop()
    reply = client.query(QUERY)
    assert reply.status == 502 and b"refused" in reply.body
    assert firn.admin("/healthz") == "ok\n"
    assert metric(firn, "firn_upstream_errors_total") == 1
    warehouse.server.start()
    assert ids_in(client.query(QUERY)) == QUERY_IDS


def test_the_connector_rides_out_an_outage(warehouse, firn, background):
    table = new_table(warehouse)
    with connect(firn) as connection:
        warehouse.server.stop()
        inserting = background(connection.cursor().execute, f"insert into {table} {QUERY}")
        wait_for(lambda: events(firn, "upstream_failed"))
        warehouse.server.start()
        inserting.result()
    assert times_inserted(warehouse, table) == 1


def test_a_slow_reply_delays_nobody_else(warehouse, firn, log_in, background):
    gate = warehouse.faults.hold("'slow'")
    slow = background(log_in(firn).query, "select 'slow'")
    gate.wait_until_reached()
    assert ids_in(log_in(firn).query(QUERY)) == QUERY_IDS
    gate.release()
    assert slow.result().json["success"]


def test_a_reply_that_never_comes_is_a_504(warehouse, start_firn, log_in):
    client = log_in(start_firn(flags={"--upstream-timeout": 3}))
    warehouse.faults.hold("insert")
    assert client.query(f"insert into {new_table(warehouse)} values (1, 1, 1)").status == 504
    assert len(warehouse.requests_to(SUBMIT)) == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_firn_never_resends_a_write(warehouse, firn, client, fault):
    warehouse.settings.deduplicate = False
    spare_the_compile_check(warehouse)
    FAULTS[fault](warehouse.faults)
    sql = f"insert into {new_table(warehouse)} {QUERY}"
    if fault == "reset mid-reply":
        with pytest.raises(http.client.IncompleteRead):
            client.query(sql)
        assert wait_for(firn.statements)[0]["outcome"] == "unknown"
    else:
        assert client.query(sql).status == (int(fault) if fault.isdigit() else 502)
    assert [bool(r.json.get("describeOnly")) for r in warehouse.requests_to(SUBMIT)] == [True, False]


@pytest.mark.parametrize("fault", RETRIED_BY_THE_CONNECTOR)
def test_an_insert_that_the_connector_retries_runs_once(warehouse, firn, fault):
    table = new_table(warehouse)
    spare_the_compile_check(warehouse)
    FAULTS[fault](warehouse.faults)
    with connect(firn, backoff_policy=no_backoff) as connection:
        connection.cursor().execute(f"insert into {table} {QUERY}")
    _, first, retry = (request for request in warehouse.requests if request.sql.startswith("insert"))
    assert retry.raw_body == first.raw_body
    assert len(warehouse.executed(REWRITTEN)) == times_inserted(warehouse, table) == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_without_deduplication_an_insert_runs_no_more_often_than_without_firn(warehouse, firn, fault):
    warehouse.settings.deduplicate = False
    runs = []
    for endpoint in (warehouse, firn):
        table = new_table(warehouse)
        if endpoint is firn:
            spare_the_compile_check(warehouse)
        FAULTS[fault](warehouse.faults)
        outcome = contextlib.nullcontext() if fault in RETRIED_BY_THE_CONNECTOR else pytest.raises(OSError)
        with connect(endpoint, backoff_policy=no_backoff) as connection, outcome:
            connection.cursor().execute(f"insert into {table} {QUERY}")
        runs.append(times_inserted(warehouse, table))
    assert 1 <= runs[1] <= runs[0]


@pytest.mark.parametrize("fault", ["503", "reset mid-reply"])
def test_a_fault_in_the_compile_check_sends_the_original(warehouse, firn, client, fault):
    FAULTS[fault](warehouse.faults)
    sql = f"insert into {new_table(warehouse)} {QUERY}"
    assert treatment(firn, client.query(sql)) == ("forwarded", "compile_check_failed")
    assert [query.sql for query in warehouse.executed()] == [sql]


def test_a_streamed_reply_that_breaks_off_does_not_look_whole(warehouse, client):
    def broken(request, answer):
        def pieces():
            yield b"x" * 3_000_000
            raise ConnectionAbortedError

        response = answer(request)
        response.body = pieces()
        return response

    warehouse.faults.intercept(broken)
    with pytest.raises((http.client.IncompleteRead, OSError)):
        client.query(QUERY)


def test_a_poll_that_breaks_off_can_be_repeated(warehouse, firn, client):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll(REWRITTEN)
    warehouse.faults.reset_mid_reply(path="/result")
    poll = client.query(QUERY).json["data"]["getResultUrl"]
    with pytest.raises(http.client.IncompleteRead):
        client.request("GET", poll)
    reply = client.request("GET", poll)
    assert (ids_in(reply), treatment(firn, reply)[0]) == (QUERY_IDS, "fell_back")


def test_an_idle_connection_that_upstream_closed_is_not_used(warehouse, client):
    table = new_table(warehouse)
    for _ in range(3):
        assert warehouse.server.close_idle_connections() >= 1
        assert client.query(f"insert into {table} values (1, 1, 1)").json["success"]
    assert len(warehouse.requests_to(SUBMIT)) == 3


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_new_connections_resume_tls_however_the_last_one_ended(warehouse, firn, log_in, version):
    warehouse.limit_tls(version)
    client = log_in(firn)
    warehouse.clear_record()
    for _ in range(3):
        assert warehouse.server.close_idle_connections() >= 1
        assert ids_in(client.query(QUERY)) == QUERY_IDS
    assert [request.resumed_tls for request in warehouse.requests_to(SUBMIT)] == [True] * 3


def test_a_server_that_cannot_resume_must_show_a_good_certificate(warehouse, client):
    assert ids_in(client.query(QUERY)) == QUERY_IDS
    warehouse.use_certificate("untrusted")
    assert client.query(QUERY).status == 502


def test_a_get_that_meets_a_closing_connection_is_sent_again(warehouse, client):
    warehouse.faults.reset_before_running(path="/monitoring")
    assert client.request("GET", "/monitoring/queries/1").json["success"]


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("wrong_name", b"hostname mismatch"), ("untrusted", b"issuer"), ("expired", b"expired")],
)
def test_nothing_is_sent_to_an_upstream_with_a_wrong_certificate(warehouse, client, kind, cause):
    warehouse.use_certificate(kind)
    warehouse.clear_record()
    reply = client.login()
    assert reply.status == 502 and cause in reply.body
    assert warehouse.requests == []


def no_backoff():
    while True:
        yield 0
