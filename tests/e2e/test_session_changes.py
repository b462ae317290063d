"""Statements that change their session unseen. No query may be rewritten for the old one."""

import pytest

from tests.e2e.support import (
    QUERY,
    delay_on_the_network,
    in_same_session,
    line_of,
    new_id,
    new_table,
    poll_to_end,
    treatment,
    wait_until_idle,
)
from tests.harness import run_firn, wait_for
from tests.warehouse.messages import Response

TEAMS = {
    "bi": "team: bi\nmode: enforce",
    "finance": "team: finance\nmatch: {roles: [FINANCE]}\nmode: off",
    "audit": "team: audit\nmatch: {query_tags: [audit]}\nmode: off\npriority: 5",
}
SCRIPT = {"parameters": {"MULTI_STATEMENT_COUNT": 0}}
IN_DOUBT = ("forwarded", "uncertain_policy")
REWRITTEN = ("rewritten", "enforced")
MONITORING = "^/monitoring/"


@pytest.fixture
def firn(start_firn):
    return start_firn(TEAMS)


@pytest.fixture
def client(firn, log_in):
    return log_in(firn, role="BI")


def wait_until_rewritten(firn, client):
    wait_for(lambda: treatment(firn, client.query(QUERY)) == REWRITTEN)


def inquiries(warehouse):
    return [request for request in warehouse.requests if request.path.startswith("/monitoring/")]


@pytest.mark.parametrize(
    ("sql", "fields"),
    [
        ("use role finance; select nope from nope", SCRIPT),
        ("use role finance", {"asyncExec": True}),
        ("create schema if not exists made_async", {"asyncExec": True}),
    ],
)
def test_a_change_that_no_reply_reports_suspends_the_policy(warehouse, firn, client, sql, fields):
    client.query(sql, **fields)
    wait_until_idle(warehouse)
    assert treatment(firn, client.query(QUERY)) == IN_DOUBT
    client.query("use role bi")
    client.query("use schema public")
    wait_until_rewritten(firn, client)


@pytest.mark.parametrize("how", ["async", "across a restart", "reply lost"])
def test_no_other_reply_settles_a_use_that_is_still_running(warehouse, firn, client, how):
    gate = warehouse.faults.hold("use role")
    if how == "reply lost":
        warehouse.faults.reset_after_running(sql="use role")
    client.query("use role finance", asyncExec=True)
    gate.wait_until_reached()
    if how == "across a restart":
        firn.restart()
    client.close()
    client.query("select 1")
    gate.release()
    wait_until_idle(warehouse)
    assert treatment(firn, client.query(QUERY)) == IN_DOUBT
    assert line_of(firn, client.query(QUERY))["role"] == "FINANCE"


def test_a_use_whose_reply_was_lost_is_settled_by_its_retry(warehouse, firn, client):
    request_id = new_id()
    warehouse.faults.reset_after_running(sql="use schema")
    assert client.query("use schema public", request_id).status == 502
    client.close()
    for _ in range(2):
        assert treatment(firn, client.query(QUERY)) == IN_DOUBT
    client.query("use schema public", request_id)
    assert treatment(firn, client.query(QUERY)) == REWRITTEN


@pytest.mark.parametrize(("status", "then"), [(429, REWRITTEN), (503, IN_DOUBT)])
def test_only_a_use_that_was_turned_away_is_known_not_to_run(warehouse, firn, client, status, then):
    warehouse.faults.status(status, sql="use role")
    client.query("use role finance")
    client.query("select 1")
    assert treatment(firn, client.query(QUERY)) == then


@pytest.mark.parametrize("polled", [False, True])
def test_a_use_that_succeeds_alone_is_followed_at_once(warehouse, firn, log_in, polled):
    client = log_in(firn, role="FINANCE")
    if polled:
        warehouse.faults.answer_on_poll("use role")
    poll_to_end(client, client.query("use role bi; select 1", **SCRIPT))
    assert treatment(firn, client.query(QUERY)) == REWRITTEN
    assert inquiries(warehouse) == []


def test_the_later_reply_of_two_uses_does_not_settle_them(warehouse, firn, client):
    warehouse.faults.answer_on_poll("use role bi")
    first = client.query("use role bi")
    wait_until_idle(warehouse)
    client.query("use role finance")

    def report_its_own_role(request, answer):
        response = answer(request)
        response.body = response.body.replace(b'"FINANCE"', b'"BI"')
        return response

    warehouse.faults.intercept(report_its_own_role, path="/result")
    poll_to_end(client, first)
    assert line_of(firn, client.query(QUERY))["action"] == "forwarded"
    assert line_of(firn, client.query(QUERY))["team"] == "finance"


def test_a_retry_that_reports_an_old_role_is_not_believed(warehouse, firn, client):
    def keep(request, answer):
        replies.append(answer(request))
        return replies[0]

    replies, request_id = [], new_id()
    warehouse.faults.intercept(keep)
    client.query("select 1", request_id)
    client.query("use role finance")
    warehouse.faults.intercept(lambda *_: replies[0])
    assert client.query("select 1", request_id).json["data"]["finalRoleName"] == "BI"
    assert treatment(firn, client.query(QUERY)) == IN_DOUBT
    assert line_of(firn, client.query(QUERY))["team"] == "finance"


def test_a_session_with_too_many_changes_to_follow_is_only_observed(warehouse, firn, client):
    gate = warehouse.faults.hold("use role")
    for _ in range(65):
        client.query("use role bi", asyncExec=True)
    gate.release()
    wait_until_idle(warehouse)
    client.query("use schema public")
    for _ in range(3):
        assert treatment(firn, client.query(QUERY)) == IN_DOUBT


@pytest.mark.parametrize("how", ["async", "polled", "failed", "unreadable", "late in a long script"])
def test_a_tag_that_no_reply_confirms_is_unknown(warehouse, firn, client, how):
    sql = "alter session set query_tag = 'audit'"
    if how == "async":
        client.query(sql, asyncExec=True)
    elif how == "polled":
        warehouse.faults.answer_on_poll("alter session", times=1)
        poll_to_end(client, client.query(sql))
    elif how == "unreadable":
        client.query(sql, padding="x" * 9 * 2**20)
    elif how == "failed":
        client.query(f"{sql}; select nope from nope", **SCRIPT)
    else:
        client.query(f"select '{'x' * 20_000}'; {sql}", **SCRIPT)
    wait_until_idle(warehouse)
    for _ in range(4):
        assert treatment(firn, client.query(QUERY)) == IN_DOUBT

    def is_rewritten_without_a_tag():
        client.query("alter session unset query_tag")
        return treatment(firn, client.query(QUERY)) == REWRITTEN

    wait_for(is_rewritten_without_a_tag)


def test_no_statement_waits_for_an_inquiry(warehouse, firn, client):
    def refuse_after_the_statements(request, answer):
        wait_for(lambda: len(replies) == 3)
        return Response(503)

    replies = []
    warehouse.faults.intercept(refuse_after_the_statements, path=MONITORING)
    client.query("use role bi", asyncExec=True)
    for _ in range(3):
        replies.append(client.query(QUERY))
    assert [treatment(firn, reply) for reply in replies] == [IN_DOUBT] * 3
    wait_until_rewritten(firn, client)


def test_many_async_changes_are_all_followed_to_their_end(warehouse, firn, client):
    gate = warehouse.faults.hold("use role")
    for _ in range(20):
        client.query("use role bi", asyncExec=True)
    gate.release()
    wait_until_rewritten(firn, client)


@pytest.mark.parametrize("state", ["off", "paused"])
def test_firn_asks_nothing_where_it_does_nothing(warehouse, start_firn, log_in, state):
    firn = start_firn({"all": f"team: all\nmode: {'off' if state == 'off' else 'enforce'}"})
    client = log_in(firn)
    if state == "paused":
        run_firn("pause", "--state", firn.state)
        wait_for(lambda: treatment(firn, client.query(QUERY)) == ("forwarded", "paused"))
    client.query("use role bi", asyncExec=True)
    for _ in range(3):
        client.query(QUERY)
    assert inquiries(warehouse) == []


@pytest.mark.parametrize("sql", ["select 42", "insert into {table} values (42, 1, 1)"])
def test_the_word_use_in_a_comment_changes_nothing(warehouse, firn, client, sql):
    warehouse.faults.hold("42")
    client.query(sql.format(table=new_table(warehouse)) + " -- for internal use", asyncExec=True)
    assert treatment(firn, client.query(QUERY)) == REWRITTEN


def test_a_write_that_only_names_the_tag_leaves_it_known(warehouse, firn, client):
    warehouse.faults.reset_after_running()
    client.query(
        "create or replace table costs as select 1 last_altered, 2 session_id, 3 query_tag -- do not use"
    )
    client.close()
    assert treatment(firn, client.query(QUERY)) == REWRITTEN


def test_an_alter_that_is_only_described_is_not_believed(firn, client):
    client.query("alter session set query_tag = 'audit'")
    client.query("alter session set query_tag = 'other'", describeOnly=True)
    assert line_of(firn, client.query(QUERY))["team"] == "audit"


def test_the_clients_own_status_calls_show_that_a_change_has_ended(warehouse, firn, client):
    for _ in range(70):
        query_id = client.query("use role bi", asyncExec=True).json["data"]["queryId"]
        wait_until_idle(warehouse)
        client.request("GET", f"/monitoring/queries/{query_id}")
    client.query("alter session set query_tag = 'other'")
    assert treatment(firn, client.query(QUERY)) == REWRITTEN
    assert len(inquiries(warehouse)) == 70


def test_python_5s_spelling_of_a_status_call_ends_a_doubt(warehouse, firn, client):
    query_id = client.query("use role bi", asyncExec=True).json["data"]["queryId"]
    wait_until_idle(warehouse)
    client.request("GET", f"/monitoring/queries//{query_id}")
    client.query("select 1")
    assert treatment(firn, client.query(QUERY)) == REWRITTEN
    assert len(inquiries(warehouse)) == 1


def test_a_long_change_does_not_hide_the_end_of_later_ones(warehouse, firn, client):
    warehouse.faults.hold("use schema")
    client.query("use schema public", asyncExec=True)
    later = client.query("use role bi", asyncExec=True).json["data"]["queryId"]
    wait_for(lambda: client.query(QUERY) and any(later in asked.path for asked in inquiries(warehouse)))
    assert treatment(firn, client.query(QUERY)) == IN_DOUBT


def test_the_reply_to_a_put_settles_no_doubt(firn, client):
    client.query("create stage if not exists demo.public.in_doubt")
    client.query("use role finance; select nope from nope", **SCRIPT)
    assert client.query("put file:///rows.csv @demo.public.in_doubt").json["success"]
    assert treatment(firn, client.query(QUERY)) == IN_DOUBT
    assert line_of(firn, client.query(QUERY))["role"] == "FINANCE"


def test_a_tag_in_a_comment_is_not_the_sessions(firn, client):
    client.query("alter session set\n  -- query_tag = 'old'\n  query_tag = 'audit'")
    assert line_of(firn, client.query(QUERY))["team"] == "audit"


@pytest.mark.parametrize("slow", ["false", "true"])
def test_overlapping_alters_leave_a_parameter_in_doubt(warehouse, firn, client, background, slow):
    alter, quoted = "alter session set quoted_identifiers_ignore_case = ", QUERY + ' -- "'
    with in_same_session(firn, client) as other:
        deliver = delay_on_the_network(warehouse, slow, lambda: background(lambda: other.query(alter + slow)))
        client.query(alter + ("true" if slow == "false" else "false"))
        deliver()
    client.query("select 1")
    assert treatment(firn, client.query(quoted)) == ("forwarded", "quoted_identifiers_ignore_case")
    client.query(alter + "false")
    assert treatment(firn, client.query(quoted)) == REWRITTEN


def test_a_use_role_during_a_compile_check_stops_the_rewrite(warehouse, start_firn, log_in, background):
    firn = start_firn(TEAMS | {"bi": TEAMS["bi"] + "\nwrites: true"})
    client = log_in(firn, role="BI")
    insert = f"insert into {new_table(warehouse)} {QUERY}"
    deliver = delay_on_the_network(warehouse, "insert", lambda: background(client.query, insert))
    with in_same_session(firn, client) as other:
        other.query("use role finance")
    assert treatment(firn, deliver()) == ("forwarded", "session_changed")


@pytest.mark.parametrize(
    "sql",
    ["select 'alter session set autocommit'", "put file:///call-center.csv @demo.public.in_doubt"],
)
def test_words_in_a_literal_or_a_path_leave_no_doubt(warehouse, firn, client, sql):
    warehouse.faults.status(503)
    assert client.query(sql).status == 503
    assert treatment(firn, client.query("/* alter autocommit */ " + QUERY)) == REWRITTEN


def test_a_tag_with_a_rare_escape_is_unknown(firn, client):
    assert client.query(r"alter session set query_tag = '\x61udit'").json["success"]
    assert treatment(firn, client.query(QUERY)) == IN_DOUBT


@pytest.mark.parametrize("selector", ["sources: [abc]", "tools: [tableau]"])
def test_an_exception_for_a_dashboard_holds_while_its_tag_is_unknown(start_firn, log_in, selector):
    firn = start_firn({"bi": f"team: bi\nmode: enforce\nexcept: [{{{selector}}}]"})
    tagged, plain = log_in(firn, SESSION_PARAMETERS={"QUERY_TAG": '{"workbook-luid": "abc"}'}), log_in(firn)
    for _ in range(2):
        assert treatment(firn, tagged.query(QUERY)) == ("forwarded", "excepted")
        assert treatment(firn, plain.query(QUERY)) == REWRITTEN
        firn.restart()
        tagged.close()
        plain.close()
    reply = tagged.query(QUERY)
    line_of(firn, reply)
    explained = run_firn("explain", reply.json["data"]["queryId"], "--state", firn.state).stdout
    assert "The query tag is unknown" in explained
