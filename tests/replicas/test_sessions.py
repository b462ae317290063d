"""One session, whose requests alternate between two replicas."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e import support
from tests.e2e.support import QUERY, QUERY_IDS, ids_in, line_of, new_id, new_table
from tests.harness import wait_for
from tests.replicas.support import BY_ROLE, OUT_OF_STEP, REWRITTEN


@pytest.fixture
def pair(start_replica):
    return start_replica(), start_replica()


@pytest.mark.parametrize("first_number", [1, 0, None], ids=["python", "jdbc", "node"])
def test_a_use_at_one_replica_holds_for_the_next_statement_at_the_other(
    start_replica, open_session, first_number
):
    a, b = start_replica(BY_ROLE), start_replica(BY_ROLE)
    session = open_session(a, b, role="BI", first_number=first_number)
    for here, there in [(b, a), (a, b), (b, a)]:
        session.query(here, "use role finance")
        line = line_of(there, session.query(there))
        assert (line["role"], line["team"], line["action"]) == ("FINANCE", "finance", "forwarded")
        session.query(here, "use role bi")
        assert session.run(there) == REWRITTEN


def test_a_parameter_set_at_one_replica_binds_the_other(pair, open_session):
    a, b = pair
    session = open_session(a, b)
    assert session.run(a) == REWRITTEN
    session.query(b, "alter session set transaction_abort_on_error = true")
    assert session.run(a) == ("forwarded", "transaction_abort_on_error")
    session.query(a, "alter session set transaction_abort_on_error = false")
    assert session.run(b) == REWRITTEN


def test_a_use_whose_result_is_polled_at_the_other_replica(warehouse, start_replica, open_session):
    a, b = start_replica(BY_ROLE), start_replica(BY_ROLE)
    session = open_session(a, b, role="BI")
    assert session.run(a) == REWRITTEN
    warehouse.faults.answer_on_poll("use role")
    running = session.query(a, "use role finance")
    assert line_of(b, support.poll_to_end(session.at(b), running))["outcome"] == "succeeded"
    assert line_of(a, session.query(a))["team"] == "finance"


@pytest.mark.parametrize("reply_is_lost", [False, True])
def test_a_use_still_running_at_one_replica_holds_back_the_other(
    warehouse, start_replica, open_session, reply_is_lost
):
    a, b = start_replica(BY_ROLE), start_replica(BY_ROLE)
    session = open_session(a, b, role="BI")
    gate = warehouse.faults.hold("use role")
    if reply_is_lost:
        warehouse.faults.reset_after_running(sql="use role")
    session.query(a, "use role finance", asyncExec=True)
    gate.wait_until_reached()
    session.query(b, "select 1")
    gate.release()
    support.wait_until_idle(warehouse)
    assert session.run(b) == ("forwarded", "uncertain_policy")
    assert line_of(b, session.query(b))["team"] == "finance"


def test_a_replica_learns_the_end_of_a_use_that_began_at_the_other(pair, open_session):
    a, b = pair
    session = open_session(a, b)
    session.query(a, "use schema public", asyncExec=True)
    wait_for(lambda: session.run(b) == REWRITTEN)
    assert session.run(a) == REWRITTEN


def test_a_request_that_firn_cannot_read_may_have_changed_the_session(pair, open_session):
    a, b = pair
    session = open_session(a, b)
    assert not session.query(a, "select no_such_column", request_id="not%20plain").json["success"]
    assert session.run(b) == ("forwarded", "uncertain_policy")
    assert session.run(b) == REWRITTEN


def test_a_statement_is_only_observed_while_an_earlier_one_is_unaccounted_for(pair, open_session):
    a, b = pair
    session = open_session(a, b)
    assert session.run(a) == REWRITTEN
    session.number = 3
    assert session.run(a) == OUT_OF_STEP
    session.number = 2
    assert session.run(b) == REWRITTEN
    session.number = 4
    assert session.run(a) == REWRITTEN


def test_a_token_renewed_at_one_replica_is_known_at_the_other(pair, open_session):
    a, b = pair
    session = open_session(a, b)
    session.query(b, "use role finance")
    session.renew(a)
    for firn in (b, a):
        line = line_of(firn, session.query(firn))
        assert (line["role"], line["action"]) == ("FINANCE", "rewritten")


def test_the_number_1_does_not_show_that_a_statement_is_the_first(start_replica, open_session):
    a, b = start_replica(BY_ROLE), start_replica(BY_ROLE)
    session = open_session(a, b, role="BI", step=0)
    session.renew(a)  # Which has A read the session.
    session.query(b, "use role finance")
    assert line_of(a, session.query(a))["team"] == "finance"


def test_a_retry_at_the_other_replica_sends_the_same_text(warehouse, start_replica, open_session):
    a = start_replica()
    b = start_replica({"default": "team: everyone\nmode: observe\n"})  # As halfway through a rollout.
    session = open_session(a, b)
    table, request_id = new_table(warehouse), new_id()
    insert = f"insert into {table} {QUERY}"
    assert session.at(a).query(insert, request_id, sequenceId=1).json["success"]
    assert session.at(b).query(insert, request_id, sequenceId=1).json["success"]
    first, second = (
        request.sql for request in warehouse.requests_to(support.SUBMIT) if request_id in request.target
    )
    assert first == second != insert
    assert len(warehouse.executed("insert into")) == 1


def test_a_use_at_the_other_replica_during_a_compile_check_stops_the_rewrite(warehouse, pair, open_session):
    a, b = pair
    session, table = open_session(a, b), new_table(warehouse)
    warehouse.run("create schema if not exists demo.elsewhere")
    support.during_compile_check(warehouse, "insert", lambda: session.query(b, "use schema elsewhere"))
    insert = f"insert into {table} {QUERY}"
    assert support.treatment(a, session.query(a, insert)) == ("forwarded", "session_changed")
    assert warehouse.queries[-1].sql == insert


def test_a_write_is_not_sent_once_its_client_has_hung_up_and_may_have_rolled_back(
    warehouse, pair, open_session
):
    a, b = pair
    session, table = open_session(a, b), new_table(warehouse)
    session.query(a, "begin")
    gate = warehouse.faults.hold_on_the_network("insert")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(session.query, a, f"insert into {table} {QUERY}")
        gate.wait_until_reached()
        session.at(a).http.sock.shutdown(socket.SHUT_RDWR)
    session.query(b, "rollback")
    gate.release()
    wait_for(lambda: support.events(a, "client_left"))
    assert not warehouse.executed("insert")


def test_an_abort_at_the_other_replica_that_passes_a_checked_write_is_sent_again(
    warehouse, pair, open_session
):
    def let_the_write_arrive_afterwards(request, answer):
        response = answer(request)
        network.release()
        running.wait_until_reached()
        return response

    def hold_the_write():
        gates.extend([warehouse.faults.hold_on_the_network("insert"), warehouse.faults.hold("insert")])

    a, b = pair
    session, table, request_id, gates = open_session(a, b), new_table(warehouse), new_id(), []
    support.during_compile_check(warehouse, "insert", hold_the_write)
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(session.query, a, f"insert into {table} {QUERY}", request_id=request_id)
        network, running = wait_for(lambda: gates)
        network.wait_until_reached()
        warehouse.faults.intercept(let_the_write_arrive_afterwards, path="/queries/v1/abort-request")
        session.at(b).request("POST", "/queries/v1/abort-request", {"requestId": request_id})
        running.release()
        assert reply.result().json["code"] == "000604"


def test_the_text_of_a_failed_rewrite_does_not_run_after_a_use_at_the_other_replica(
    warehouse, elsewhere, pair, open_session
):
    a, b = pair
    session = open_session(a, b)
    warehouse.faults.refuse_to_compile(support.REWRITTEN)
    with ThreadPoolExecutor(1) as pool:
        deliver = support.delay_on_the_network(
            warehouse, support.REWRITTEN, lambda: pool.submit(session.query, a)
        )
        session.query(b, "use schema elsewhere")
        assert deliver().json["message"].startswith("firn sent a rewrite")


@pytest.mark.parametrize("first_number", [1, None], ids=["python", "node"])
def test_a_use_that_its_replica_still_holds_does_not_stop_a_fallback(
    warehouse, elsewhere, start_replica, open_session, first_number
):
    firn = start_replica(flags={"--use-wait-ms": 1_000_000})
    session = open_session(firn, first_number=first_number)
    warehouse.faults.refuse_to_compile(support.REWRITTEN)
    with ThreadPoolExecutor(2) as pool, support.in_same_session(firn, session.at(firn)) as other:
        deliver = support.delay_on_the_network(
            warehouse, support.REWRITTEN, lambda: pool.submit(session.query, firn)
        )
        pool.submit(other.query, "use schema elsewhere")
        wait_for(lambda: support.metric(firn, "firn_statements_held_total"))
        assert ids_in(deliver()) == QUERY_IDS


def test_a_429_at_one_replica_does_not_prove_that_a_write_never_ran(warehouse, pair, open_session):
    a, b = pair
    session, request_id = open_session(a, b), new_id()
    insert = f"insert into {new_table(warehouse)} {QUERY}"
    warehouse.run("create schema if not exists demo.elsewhere")
    support.fail_after_compile_check(warehouse, 429)
    assert session.at(a).query(insert, request_id, sequenceId=1).status == 429
    assert session.at(b).query(insert, request_id, sequenceId=1).json["success"]
    session.at(a).query("use schema elsewhere", sequenceId=2)
    assert "may have run" in session.at(a).query(insert, request_id, sequenceId=1).json["message"]


def test_an_abort_at_the_other_replica_reaches_the_fallback(warehouse, pair, open_session, ledger):
    a, b = pair
    session, request_id = open_session(a, b), new_id()
    warehouse.faults.refuse_to_compile(support.REWRITTEN)
    gate = warehouse.faults.hold("where rn = 1")
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(session.query, a, request_id=request_id)
        gate.wait_until_reached()
        wait_for(lambda: ledger("select 1 from decisions where rewrite_query_id is not null"))
        abort = {"sqlText": QUERY, "requestId": request_id}
        assert session.at(b).request("POST", "/queries/v1/abort-request", abort).json["success"]
        assert held.result().json["code"] == "000604"


def test_a_rewrite_that_fails_on_a_poll_at_the_other_replica_works_when_run_again(
    warehouse, pair, open_session
):
    a, b = pair
    session = open_session(a, b)
    warehouse.faults.refuse_to_compile(support.REWRITTEN)
    warehouse.faults.answer_on_poll(support.REWRITTEN)
    failure = support.poll_to_end(session.at(b), session.query(a))
    assert failure.json["message"].startswith("firn sent a rewrite")
    assert ids_in(session.query(b)) == QUERY_IDS


@pytest.mark.parametrize("step", [1, 0], ids=["counting", "always 1"])
def test_a_session_that_has_been_at_another_replica_is_not_moved_again(
    warehouse, start_replica, open_session, step
):
    policy = """
        team: bi
        mode: observe
        warehouse:
          mode: route
          per_statement: true
          sizes: {xsmall: COMPUTE_WH, large: LARGE_WH}
          hints: [{tables: [orders], size: large}]
    """
    a, b = start_replica({"bi": policy}), start_replica({"bi": policy})
    session = open_session(a, b, step=step)
    assert line_of(a, session.query(a))["routed_to"] == "LARGE_WH"
    session.query(b, "begin")
    assert line_of(a, session.query(a))["routing"] == "session_not_followed"
    assert [query.warehouse for query in warehouse.executed("from orders")] == ["LARGE_WH", "COMPUTE_WH"]


def test_a_statement_that_ends_at_the_other_replica_is_recorded_once(warehouse, pair, open_session, ledger):
    a, b = pair
    session, request_id = open_session(a, b), new_id()
    warehouse.faults.reset_after_running()
    assert session.at(a).query(QUERY, request_id, sequenceId=1).status == 502
    assert ids_in(session.at(b).query(QUERY, request_id, sequenceId=1)) == QUERY_IDS
    assert b.stop() == 0
    assert a.stop() == 0  # It gives up on what it has not seen end.
    assert [line["outcome"] for line in a.statements() + b.statements()] == ["succeeded"]
    assert ledger("select outcome, statements from decisions, totals") == "succeeded|1"


@pytest.mark.parametrize("where_refused", [0, 1], ids=["at the same replica", "at the other"])
def test_a_refused_use_that_is_retried_elsewhere_is_not_missed(
    warehouse, start_replica, open_session, where_refused
):
    a, b = replicas = start_replica(BY_ROLE), start_replica(BY_ROLE)
    session, request_id = open_session(a, b, role="BI", first_number=2), new_id()
    warehouse.faults.status(429, sql="use role")
    assert (
        session.at(replicas[where_refused]).query("use role finance", request_id, sequenceId=1).status == 429
    )
    session.query(a, "select 1")
    assert session.run(a) == REWRITTEN
    assert session.at(b).query("use role finance", request_id, sequenceId=1).json["success"]
    assert line_of(a, session.query(a))["team"] == "finance"


def test_a_token_renewed_elsewhere_leads_to_the_same_copy(warehouse, start_replica, open_session):
    a, b = start_replica(BY_ROLE), start_replica(BY_ROLE)
    session = open_session(a, b, role="BI", first_number=None)
    with support.in_same_session(a, session.at(a)) as other, ThreadPoolExecutor(1) as pool:
        gate = warehouse.faults.hold("use schema")
        use = pool.submit(other.query, "use schema public")
        gate.wait_until_reached()
        session.renew(b)
        assert session.run(a) == ("forwarded", "uncertain_policy")
        gate.release()
        assert use.result().json["success"]
    session.query(a, "select 1")
    assert session.run(a) == REWRITTEN
