"""Statements whose story firn hears late, twice or not at all."""

import json

import pytest

from tests.e2e.support import (
    QUERY,
    REWRITTEN,
    SUBMIT,
    in_same_session,
    line_of,
    new_id,
    new_table,
    poll_to_end,
    treatment,
    wait_for_ledger,
)
from tests.harness import open_tls, run_firn

TEAMS = {"bi": "team: bi\nmode: enforce", "finance": "team: finance\nmatch: {roles: [FINANCE]}\nmode: off"}


def explain(firn, some_id):
    return json.loads(run_firn("explain", some_id, "--state", firn.state, "--json").stdout)


def test_a_late_poll_does_not_undo_a_later_use(warehouse, start_firn, log_in):
    def report_the_old_role(request, answer):
        response = answer(request)
        response.body = response.body.replace(b'"FINANCE"', b'"BI"')
        return response

    firn = start_firn(TEAMS)
    client = log_in(firn, role="BI")
    warehouse.faults.answer_on_poll("select 42")
    slow = client.query("select 42")
    client.query("use role finance")
    warehouse.faults.intercept(report_the_old_role, path="/result")
    assert poll_to_end(client, slow).json["data"]["finalRoleName"] == "BI"
    assert line_of(firn, client.query(QUERY))["team"] == "finance"


def test_declared_lengths_take_no_memory_from_a_retry(warehouse, firn, client):
    sql, request_id = f"insert into {new_table(warehouse)} /* {'x' * 100_000} */ {QUERY}", new_id()
    stalled = [open_tls(firn) for _ in range(34)]
    for connection in stalled:
        connection.sendall(f"POST {SUBMIT} HTTP/1.1\r\nHost: a\r\nContent-Length: 8388608\r\n\r\n{{".encode())
    assert treatment(firn, client.query(sql, request_id)) == ("rewritten", "enforced")
    for connection in stalled:
        connection.close()


def test_an_unreadable_retry_never_follows_its_rewrite(warehouse, firn, client):
    request_id = new_id()
    warehouse.faults.status(503)
    client.query(QUERY, request_id)
    sent = len(warehouse.requests_to(SUBMIT))
    assert client.query(QUERY, request_id, padding="x" * (9 << 20)).status == 503
    assert len(warehouse.requests_to(SUBMIT)) == sent


def test_explain_knows_each_id_of_a_write_that_ran_twice(warehouse, firn, client):
    warehouse.settings.deduplicate = False
    sql, request_id = f"insert into {new_table(warehouse)} {QUERY}", new_id()
    client.query(sql, request_id)
    last = client.query(sql, request_id).json["data"]["queryId"]
    wait_for_ledger(firn, last)
    check_and_runs = [query.id for query in warehouse.received(REWRITTEN)]
    assert len(check_and_runs) == 3
    assert {explain(firn, query_id)["query_id"] for query_id in check_and_runs} == {last}


def test_other_text_under_an_old_request_id_leaves_the_record_alone(firn, client):
    request_id = new_id()
    query_id = client.query(QUERY, request_id).json["data"]["queryId"]
    client.query("select 'placeholder'", request_id)
    wait_for_ledger(firn, "no_rule_applies")
    assert explain(firn, query_id)["action"] == "rewritten"


def test_a_write_whose_reply_is_lost_is_logged_and_explained(warehouse, firn, client):
    warehouse.faults.reset_after_running(sql="insert")
    request_id = new_id()
    assert client.query(f"insert into {new_table(warehouse)} values (1, 2, 3)", request_id).status == 502
    client.close()
    assert firn.stop() == 0
    assert [(line["request_id"], line["outcome"]) for line in firn.statements()] == [(request_id, "unknown")]
    assert explain(firn, request_id)["user"] == "ANALYST"


def test_so_is_one_that_gets_a_5xx_but_not_one_that_is_refused(warehouse, firn, client):
    ids = {429: new_id(), 504: new_id()}
    for status, request_id in ids.items():
        warehouse.faults.status(status)
        client.query(f"insert into {new_table(warehouse)} values (1, 2, 3)", request_id)
    client.close()
    assert firn.stop() == 0
    assert [(line["request_id"], line["outcome"]) for line in firn.statements()] == [(ids[504], "unknown")]
    assert explain(firn, ids[504])["user"] == "ANALYST"


def test_so_is_one_through_the_sql_api_but_without_the_user_that_it_claims(warehouse, firn, client):
    warehouse.faults.reset_after_running(sql="insert")
    insert = f"insert into demo.public.{new_table(warehouse)} values (1, 2, 3)"
    assert client.sql_api("POST", f"?requestId={new_id()}", {"statement": insert}).status == 502
    client.close()
    assert firn.stop() == 0
    assert [(line["outcome"], line["user"]) for line in firn.statements()] == [("unknown", "")]


def test_another_session_that_polls_is_told_whose_error_it_is(warehouse, firn, client, log_in):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll(REWRITTEN)
    reply = poll_to_end(log_in(firn), client.query(QUERY))
    assert reply.json["message"].startswith("firn sent a rewrite")
    assert warehouse.executed("from orders") == []


def test_a_fallback_is_not_tried_again_after_an_abort(warehouse, firn, client):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    warehouse.faults.answer_on_poll(REWRITTEN)
    request_id = new_id()
    running = client.query(QUERY, request_id)
    warehouse.faults.status(503)
    reply = running
    while reply.status == 200:
        reply = client.request("GET", running.json["data"]["getResultUrl"])
    client.request("POST", "/queries/v1/abort-request", {"requestId": request_id})
    assert client.request("GET", running.json["data"]["getResultUrl"]).json["code"] == "000604"
    assert warehouse.executed("from orders") == []


@pytest.mark.parametrize("comment", ["/* firn: off */", "/* FIRN:OFF, it is slower */"])
def test_opting_out_may_give_a_reason(firn, client, comment):
    assert treatment(firn, client.query(f"{comment} {QUERY}")) == ("forwarded", "opted_out")


@pytest.mark.parametrize(
    ("comment", "reason"),
    [
        ("/** firn:off **/", "opted_out"),
        ("/* audited (firn:off) */", "opted_out"),
        ("-- firn: see below; firn:off\n", "opted_out"),
        ("/* firn:offset */", "enforced"),
    ],
)
def test_opting_out_may_stand_anywhere_in_a_comment(firn, client, comment, reason):
    assert treatment(firn, client.query(f"{comment} {QUERY}"))[1] == reason


@pytest.mark.parametrize("earlier", [[], ["select 1"], ["select 'alter'"]])
@pytest.mark.parametrize("setting", ["quoted_identifiers_ignore_case = true", "query_tag = 'audit'"])
def test_a_late_reply_does_not_undo_an_alter_session(
    warehouse, start_firn, log_in, background, earlier, setting
):
    audit = "team: audit\nmatch: {query_tags: [audit]}\nmode: off"
    firn = start_firn({"bi": TEAMS["bi"], "audit": audit})
    client = log_in(firn)
    for sql in earlier:
        client.query(sql)
    gate = warehouse.faults.hold("select 42")
    with in_same_session(firn, client) as other_thread:
        slow = background(other_thread.query, "select 42")
        gate.wait_until_reached()
        assert client.query(f"alter session set {setting}").json["success"]
        gate.release()
        slow.result()
    assert treatment(firn, client.query(QUERY.replace("order by id", 'order by "ID"')))[0] == "forwarded"
