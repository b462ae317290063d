"""A session that changes between the making of a rewrite and its sending. No sum may come out wrong."""

import json
import threading

import pytest

from tests.e2e.support import (
    QUERY,
    STORE_TOTAL,
    TOTAL,
    delay_on_the_network,
    events,
    fail_after_compile_check,
    in_same_session,
    new_id,
    poll_to_end,
    treatment,
    wait_until_idle,
)
from tests.harness import trials, wait_for
from tests.warehouse.messages import Response

SCRIPT = {"parameters": {"MULTI_STATEMENT_COUNT": 0}}
IN_DOUBT = ("forwarded", "uncertain_policy")
REWRITTEN = ("rewritten", "enforced")
SESSION_CHANGED = ("forwarded", "session_changed")
CHANGED_BEFORE_A_RETRY = ("rewritten", "session_changed")


def stored_sums(client):
    return client.query("select total from demo.public.sums").json["data"]["rowset"]


@pytest.mark.parametrize(("status", "logged"), [(429, SESSION_CHANGED), (503, CHANGED_BEFORE_A_RETRY)])
def test_a_query_retried_in_another_schema_goes_out_as_written(warehouse, two_schemas, status, logged):
    (firn, client), request_id = two_schemas, new_id()
    warehouse.faults.status(status)
    client.query(TOTAL, request_id)
    client.query("use schema texts")
    reply = client.query(TOTAL, request_id)
    assert (reply.json["data"]["rowset"], treatment(firn, reply)) == ([["200"]], logged)


@pytest.mark.parametrize(("deduplicate", "total"), [(True, "100"), (False, "200")])
def test_an_answered_query_retried_in_another_schema_gets_what_its_own_text_would(
    warehouse, two_schemas, deduplicate, total
):
    (_, client), request_id = two_schemas, new_id()
    warehouse.settings.deduplicate = deduplicate
    client.query(TOTAL, request_id)
    client.query("use schema texts")
    assert client.query(TOTAL, request_id).json["data"]["rowset"] == [[total]]


@pytest.mark.parametrize("polled", [False, True])
def test_a_retry_as_written_does_not_get_the_compile_error_of_the_rewrite(warehouse, two_schemas, polled):
    def lose_the_reply(request, answer):
        answer(request)
        return Response(503)

    def say_it_still_runs(request, answer):
        query_id = json.loads(answer(request).body)["data"]["queryId"]
        data = {"queryId": query_id, "getResultUrl": f"/queries/{query_id}/result"}
        return Response(200, json.dumps({"success": True, "code": "333334", "data": data}).encode())

    (firn, client), request_id = two_schemas, new_id()
    warehouse.settings.gzip_replies = False
    warehouse.faults.refuse_to_compile("sum", times=1)
    warehouse.faults.intercept(lose_the_reply)
    client.query(TOTAL, request_id)
    client.query("use schema numbers", asyncExec=True)
    if polled:
        warehouse.faults.intercept(say_it_still_runs)
    reply = poll_to_end(client, client.query(TOTAL, request_id))
    assert (reply.json["data"]["rowset"], treatment(firn, reply)) == (
        [["100"]],
        ("fell_back", "did_not_compile"),
    )


@pytest.mark.parametrize("polled", [False, True])
def test_a_rewrite_is_not_blamed_for_the_error_of_a_retry_as_written(warehouse, two_schemas, polled):
    (firn, client), request_id = two_schemas, new_id()
    warehouse.faults.status(503)
    client.query(TOTAL, request_id)
    client.query("use schema public")
    if polled:
        warehouse.faults.answer_on_poll("sum", times=1)
    reply = poll_to_end(client, client.query(TOTAL, request_id))
    assert reply.json["message"].startswith("SQL compilation error")
    client.query("use schema numbers")
    assert treatment(firn, client.query(TOTAL)) == REWRITTEN
    assert events(firn, "quarantined") == []


@pytest.mark.parametrize("polled", [False, True])
def test_a_rewrites_lost_error_does_not_turn_into_the_rows_of_another_schema(warehouse, two_schemas, polled):
    (_, client), request_id = two_schemas, new_id()
    warehouse.faults.refuse_to_compile("sum", times=1)
    if polled:
        warehouse.faults.answer_on_poll("sum", polls=2, times=1)
    warehouse.faults.reset_after_running()
    client.query(TOTAL, request_id)
    wait_until_idle(warehouse)
    client.query("use schema texts")
    assert poll_to_end(client, client.query(TOTAL, request_id)).json["code"] == "000904"


def test_a_query_is_not_put_in_doubt_by_its_own_words(two_schemas):
    firn, client = two_schemas
    sql = f"with c as (select 'call' as procedure_name) {TOTAL}"
    assert treatment(firn, client.query(sql)) == REWRITTEN


@pytest.mark.parametrize(
    "setting",
    ["search_path = 'texts'", "quoted_identifiers_ignore_case = true", "transaction_abort_on_error = true"],
)
def test_a_query_retried_under_another_parameter_goes_out_as_written(warehouse, start_firn, log_in, setting):
    firn = start_firn()
    client = log_in(firn)
    request_id, quoted = new_id(), f'{QUERY} /* "a" */'
    warehouse.faults.status(429)
    client.query(quoted, request_id)
    client.query(f"alter session set {setting}")
    assert treatment(firn, client.query(quoted, request_id)) == SESSION_CHANGED


@pytest.mark.parametrize("first_attempt", ["turned away", "reply lost", "answered"])
def test_a_write_retried_in_another_schema_stores_one_right_sum(warehouse, two_schemas, first_attempt):
    def fail_the_write(request, answer):
        if request.json.get("describeOnly") or first_attempt == "answered":
            return answer(request)
        if first_attempt == "turned away":
            return Response(429)
        answer(request)
        return Response(503)

    (_, client), request_id = two_schemas, new_id()
    warehouse.faults.intercept(fail_the_write, times=2, sql="insert")
    client.query(STORE_TOTAL, request_id)
    client.query("use schema texts")
    reply = client.query(STORE_TOTAL, request_id).json
    assert reply["success"] == (first_attempt != "reply lost")
    assert reply["success"] or "may have run" in reply["message"]
    assert stored_sums(client) == [["200" if first_attempt == "turned away" else "100"]]


@pytest.mark.parametrize(
    ("use", "fields"), [("use schema texts", {"asyncExec": True}), ("use schema texts; select nope", SCRIPT)]
)
def test_a_write_that_may_have_run_is_not_repeated_in_a_session_in_doubt(warehouse, two_schemas, use, fields):
    (_, client), request_id = two_schemas, new_id()
    fail_after_compile_check(warehouse, 503)
    client.query(STORE_TOTAL, request_id)
    client.query(use, **fields)
    wait_until_idle(warehouse)
    assert "may have run" in client.query(STORE_TOTAL, request_id).json["message"]
    assert stored_sums(client) == []


@pytest.mark.parametrize("how", ["retried as written", "session in doubt", "overtaken", "script"])
def test_ddl_in_a_schema_that_firn_is_unsure_of_outdates_the_catalog(warehouse, two_schemas, background, how):
    firn, client = two_schemas
    other = in_same_session(firn, client)
    text_keys = "create or replace table d as with unused as (select 1) select k from demo.texts.d"
    client.query("use schema texts")
    if how == "retried as written":
        request_id, plain = new_id(), "create or replace table d as select k from demo.texts.d"
        warehouse.faults.status(429)
        client.query(plain, request_id)
        client.query("use schema numbers")
        client.query(plain, request_id)
    elif how == "overtaken":
        plain = "create or replace table d as select k from demo.texts.d"
        deliver = delay_on_the_network(warehouse, "create", lambda: background(other.query, plain))
        client.query("use schema numbers")
        deliver()
    elif how == "session in doubt":
        client.query("use schema numbers; select nope", **SCRIPT)
        client.query(text_keys)
    else:
        client.query(f"use schema numbers; {text_keys}", **SCRIPT)
    # Until the catalog has been rebuilt, firn uses none at all.
    wait_for(lambda: trials.events(firn, "catalog_changed")[-1]["tables"] < 4)
    assert client.query(TOTAL).json["data"]["rowset"] == [["200"]]
    other.close()


def test_a_use_during_a_compile_check_stops_the_rewrite_and_follows_the_write(
    warehouse, two_schemas, background
):
    firn, client = two_schemas
    deliver = delay_on_the_network(warehouse, "insert", lambda: background(client.query, STORE_TOTAL))
    with in_same_session(firn, client) as other:
        other.query("use schema texts")
    assert treatment(firn, deliver()) == SESSION_CHANGED
    assert stored_sums(client) == [["100"]]


def test_a_sum_stays_right_while_a_script_changes_schema(warehouse, two_schemas, background):
    def reply_late(request, answer):
        response = answer(request)
        may_reply.wait(60)
        return response

    firn, client = two_schemas
    may_reply, use = threading.Event(), warehouse.faults.hold("use schema")
    warehouse.faults.intercept(reply_late, sql="use schema")
    other = in_same_session(firn, client)
    script = background(lambda: other.query("use schema texts; select 42", **SCRIPT))
    use.wait_until_reached()
    client.query("select 1")
    use.release()
    wait_until_idle(warehouse)
    reply = client.query(TOTAL)
    assert (reply.json["data"]["rowset"], treatment(firn, reply)) == ([["200"]], IN_DOUBT)
    may_reply.set()
    script.result()
    other.close()


def test_ddl_that_names_its_table_in_a_bind_outdates_only_that_table(warehouse, two_schemas):
    firn, client = two_schemas
    warehouse.faults.intercept(lambda *_: Response(200, b'{"success": true, "data": {"queryId": "a"}}'))
    client.query("drop table identifier(?)", bindings={"1": {"type": "TEXT", "value": "d"}})
    wait_for(lambda: trials.events(firn, "catalog_changed")[-1]["tables"] == 3)
    assert treatment(firn, client.query(TOTAL)) == ("forwarded", "no_rule_applies")


def test_a_string_that_fails_after_its_ddl_outdates_the_catalog(warehouse, two_schemas):
    firn, client = two_schemas
    warehouse.faults.intercept(lambda *_: Response(200, b'{"success": false, "code": "100132"}'))
    client.query("execute immediate $$ begin drop table demo.numbers.d; select nope; end $$")
    wait_for(lambda: trials.events(firn, "catalog_changed")[-1]["tables"] == 3)
