"""A replica dies, or PostgreSQL does."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.support import (
    QUERY,
    QUERY_IDS,
    events,
    ids_in,
    line_of,
    metric,
    new_id,
    new_table,
    post,
    treatment,
)
from tests.harness import RawClient, connect, run_firn, wait_for
from tests.replicas.balancer import balance
from tests.replicas.support import BY_ROLE, OUT_OF_STEP, REWRITTEN
from tests.warehouse.messages import Response

CLIENTS = 4


def wait_until_reading_again(firn, open_session):
    """A session's first statement is rewritten only if the ledger answers."""
    wait_for(lambda: open_session(firn, role="BI").run(firn) == REWRITTEN, "the ledger to be read again")


@pytest.mark.parametrize("each_request", [False, True], ids=["by connection", "by request"])
def test_killing_a_replica_under_load_fails_no_statement_and_repeats_none(
    warehouse, start_replica, tmp_path, each_request
):
    doomed, survivor = start_replica(), start_replica()
    table = new_table(warehouse)
    serials, killed = itertools.count(), threading.Event()

    def work(connection):
        """Returns the serial numbers that it inserted."""
        inserted, rounds_left = [], 3
        with connection:
            while rounds_left:
                rounds_left -= killed.is_set()
                inserted.append(next(serials))
                one_row = QUERY.replace("select id,", f"select {inserted[-1]},", 1) + " limit 1"
                connection.cursor().execute(f"insert into {table} {one_row}")
                assert [row[0] for row in connection.cursor().execute(QUERY)] == QUERY_IDS
        return inserted

    with (
        balance([doomed, survivor], tmp_path, each_request=each_request) as balancer,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        clients = [pool.submit(work, connect(balancer)) for _ in range(CLIENTS)]
        try:
            wait_for(lambda: len(doomed.statements()) > 8 and len(survivor.statements()) > 8, "load on both")
            # Each client has a write that has run, and of which it has not heard, when the replica dies.
            unanswered = threading.Semaphore(0)

            def withhold_reply(request, answer):
                response = answer(request)
                if not request.json.get("describeOnly"):
                    unanswered.release()
                    killed.wait()
                return response

            warehouse.faults.intercept(withhold_reply, sql="^insert", times=None)
            assert all(unanswered.acquire(timeout=60) for _ in clients)
            doomed.kill()
        finally:
            killed.set()
        inserted = sorted(serial for client in clients for serial in client.result())

    assert [row[0] for row in warehouse.run(f"select id from {table} order by id")] == inserted
    attempts = {}
    for request in warehouse.requests_to("/queries/v1/query-request"):
        attempts.setdefault(request.query["requestId"], []).append(request.sql)
    assert all(len(set(texts)) == 1 for texts in attempts.values())
    assert each_request or any(len(texts) > 1 for texts in attempts.values())
    assert {line["action"] for line in survivor.statements() if line["kind"] == "query"} == {"rewritten"}


def test_queries_go_on_without_postgres_and_the_ledger_catches_up(
    postgres, start_replica, open_session, ledger
):
    a, b = start_replica(BY_ROLE), start_replica(BY_ROLE)
    staying, moving = open_session(a, role="BI"), open_session(a, b, role="BI")
    unnumbered = open_session(a, b, role="BI", first_number=None)
    for session, firn in [(staying, a), (moving, b), (moving, a), (unnumbered, b), (unnumbered, a)]:
        assert session.run(firn) == REWRITTEN

    with postgres.stopped():
        during = line_of(a, staying.query(a))
        assert during["action"] == "rewritten"
        assert moving.run(a) == REWRITTEN
        assert unnumbered.run(a) == OUT_OF_STEP
        new = open_session(a, b, role="BI")
        assert new.run(a) == OUT_OF_STEP
        moving.query(b, "select 1")
        assert moving.run(a) == OUT_OF_STEP

    wait_for(lambda: ledger("select sum(statements) from totals") == "11", "every statement to be counted")
    assert "rewritten" in run_firn("explain", during["query_id"], "--state", a.state).stdout
    wait_until_reading_again(b, open_session)
    assert new.run(b) == REWRITTEN


def test_a_restart_of_postgres_under_load_fails_no_statement_and_the_ledger_counts_all(
    postgres, start_replica, ledger, tmp_path
):
    replicas = [start_replica(flags={"--ledger-wait-ms": None}) for _ in range(2)]
    clients, finished = [], threading.Event()
    answered = []  # For each client, the ids of its queries.

    def work(connection, query_ids):
        # Not `with connection`, whose COMMIT would be one more statement.
        with contextlib.closing(connection):
            while not finished.is_set():
                cursor = connection.cursor().execute(QUERY)
                assert [row[0] for row in cursor] == QUERY_IDS
                query_ids.append(cursor.sfqid)

    def add_a_client_at_each_replica():
        for _ in replicas:
            answered.append([])
            clients.append(pool.submit(work, connect(balancer), answered[-1]))

    def wait_for_more_answers():
        targets = [len(query_ids) + 3 for query_ids in answered]

        def all_are_there():
            for client in clients:
                if client.done():
                    client.result()  # Raises what stopped it.
            return all(len(query_ids) >= target for query_ids, target in zip(answered, targets, strict=True))

        wait_for(all_are_there, "more answers for every client")

    def counted():
        return int(ledger("select coalesce(sum(statements), 0) from totals"))

    with balance(replicas, tmp_path, each_request=False) as balancer, ThreadPoolExecutor(CLIENTS) as pool:
        try:
            add_a_client_at_each_replica()
            wait_for_more_answers()
            with postgres.stopped():
                wait_for(lambda: all(events(firn, "ledger_failed") for firn in replicas), "both to notice")
                add_a_client_at_each_replica()
                wait_for_more_answers()
                assert not any(events(firn, "ledger_recovered") for firn in replicas)
            wait_for(lambda: all(events(firn, "ledger_recovered") for firn in replicas), "both to recover")
            so_far = sum(map(len, answered))
            wait_for(lambda: counted() >= so_far, "the ledger to be written again")
            wait_for_more_answers()
        finally:
            finished.set()
        for client in clients:
            client.result()

    query_ids = sorted(itertools.chain(*answered))
    wait_for(lambda: counted() >= len(query_ids), "every statement to be counted")
    assert [firn.stop() for firn in replicas] == [0, 0]
    assert counted() == len(query_ids)
    assert sorted(line["query_id"] for firn in replicas for line in firn.statements()) == query_ids
    assert all(any(line["action"] == "rewritten" for line in firn.statements()) for firn in replicas)


def test_the_number_1_counts_after_a_0(postgres, start_replica, open_session):
    firn = start_replica()
    session = open_session(firn, first_number=0)
    assert session.run(firn) == REWRITTEN
    with postgres.stopped():
        assert session.run(firn) == REWRITTEN


def test_a_session_that_stays_keeps_its_rewrites_without_postgres(
    warehouse, postgres, start_replica, open_session
):
    firn = start_replica()
    session, request_id = open_session(firn), new_id()
    assert session.run(firn) == REWRITTEN
    with postgres.stopped():
        assert session.run(firn, f"insert into {new_table(warehouse)} {QUERY}") == REWRITTEN
        warehouse.faults.status(503)
        assert session.at(firn).query(QUERY, request_id, sequenceId=3).status == 503
        assert treatment(firn, session.at(firn).query(QUERY, request_id, sequenceId=3)) == REWRITTEN


def test_an_earlier_outage_does_not_fail_the_retry_of_an_unnumbered_write(
    warehouse, postgres, start_replica, open_session
):
    def lose_the_reply(request, answer):
        response = answer(request)
        return response if request.json.get("describeOnly") else Response(503)

    b = start_replica()
    with postgres.stopped():
        wait_for(lambda: events(b, "ledger_failed"))
    wait_until_reading_again(b, open_session)
    a = start_replica()
    session, request_id = open_session(a, b, first_number=None), new_id()
    insert = f"insert into {new_table(warehouse)} {QUERY}"
    warehouse.faults.intercept(lose_the_reply, times=3, sql="insert")
    for firn in (a, b):
        assert session.query(firn, insert, request_id=request_id).status == 503
    assert treatment(b, session.query(b, insert, request_id=request_id)) == REWRITTEN
    assert len(warehouse.executed("insert into")) == 1


def test_a_use_that_dies_unrecorded_with_its_replica_misleads_no_other(postgres, start_replica, open_session):
    a, b = start_replica(BY_ROLE), start_replica(BY_ROLE)
    numbered, unnumbered = open_session(a, b, role="BI"), open_session(a, b, role="BI", first_number=None)
    for session in (numbered, unnumbered):
        assert session.run(b) == session.run(a) == REWRITTEN
    with postgres.stopped():
        wait_for(lambda: events(a, "ledger_failed"))
        for session in (numbered, unnumbered):
            assert session.query(b, "use role finance").json["success"]
        b.kill()
    wait_until_reading_again(a, open_session)
    assert numbered.run(a) == OUT_OF_STEP
    assert unnumbered.run(a) == ("forwarded", "uncertain_policy")
    assert line_of(a, unnumbered.query(a))["team"] == "finance"


@pytest.mark.parametrize("statements_before", [0, 2])
def test_an_unrecorded_use_misleads_no_replica_if_every_number_is_1(
    postgres, start_replica, open_session, statements_before
):
    a, b = start_replica(BY_ROLE), start_replica(BY_ROLE)
    session = open_session(a, b, role="BI", step=0)
    for firn in [b, a][:statements_before]:
        assert session.run(firn) == REWRITTEN
    with postgres.stopped():
        wait_for(lambda: events(a, "ledger_failed"))
        assert session.query(b, "use role finance").json["success"]
        b.kill()
    wait_until_reading_again(a, open_session)
    assert session.run(a) == ("forwarded", "uncertain_policy")
    assert line_of(a, session.query(a))["team"] == "finance"


def test_a_replica_that_starts_without_postgres_does_not_forget_a_pause(postgres, start_replica):
    firn = start_replica()
    run_firn("pause", "--state", firn.state)

    def reason():
        with RawClient(firn) as client:
            body = {"statement": QUERY, "database": "DEMO", "schema": "PUBLIC", "role": "BI"}
            return firn.statement(client.sql_api("POST", "", body).json["statementHandle"])["reason"]

    with postgres.stopped():
        firn.restart()
        assert reason() == "ledger_unread"
    assert wait_for(lambda: (now := reason()) != "ledger_unread" and now) == "paused"


def test_a_frozen_postgres_holds_up_no_query_start_or_stop(postgres, start_replica, open_session):
    usual_wait = {"--ledger-wait-ms": None}
    running = start_replica(flags=usual_wait)
    with postgres.frozen():
        assert ids_in(open_session(running).query(running)) == QUERY_IDS
        started = start_replica(flags=usual_wait)
        assert ids_in(open_session(started).query(started)) == QUERY_IDS
        assert "no answer" in wait_for(lambda: events(running, "ledger_failed"))[0]["cause"]
        assert running.stop() == 0
        assert "timeout expired" in events(started, "ledger_failed")[0]["cause"]


def test_a_session_whose_last_change_a_failover_lost_is_only_observed(start_replica, open_session, ledger):
    firn = start_replica(BY_ROLE)
    session = open_session(firn, role="BI", first_number=None)
    session.query(firn, "use schema public")
    assert session.run(firn) == REWRITTEN
    ledger("update sessions set revision = revision - 1")
    assert session.run(firn) == OUT_OF_STEP


def test_a_replica_that_reconnects_to_a_newer_schema_writes_nothing_more(start_replica, ledger):
    firn = start_replica()
    ledger("update firn_version set version = 1000")
    others = "datname = current_database() and pid <> pg_backend_pid()"
    ledger(f"select pg_terminate_backend(pid) from pg_stat_activity where {others}")
    wait_for(lambda: events(firn, "ledger_failed"))
    with RawClient(firn) as client:
        assert client.login().json["success"]
    assert ledger("select count(*) from sessions") == "0"


def test_a_replica_whose_writes_fail_still_obeys_the_kill_switch(start_replica, open_session, ledger):
    firn = start_replica()
    ledger("alter table sessions add check (false)")
    open_session(firn)
    wait_for(lambda: events(firn, "ledger_failed"))
    run_firn("pause", "--state", firn.state)
    wait_for(lambda: events(firn, "paused"))


def test_a_resume_that_cannot_be_written_hides_no_later_pause(start_replica, ledger):
    firn = start_replica()
    ledger("alter table writers add constraint refuses check (false) not valid")
    post(firn, "/pause")
    wait_for(lambda: events(firn, "ledger_failed"))
    post(firn, "/resume")
    assert metric(firn, "firn_paused") == 0
    run_firn("pause", "--state", firn.state)
    wait_for(lambda: metric(firn, "firn_paused") == 1)


def test_a_session_needs_no_postgres_once_its_refused_uses_have_been_retried(
    warehouse, postgres, start_replica, open_session
):
    firn = start_replica()
    session, request_ids = open_session(firn, first_number=3), {1: new_id(), 2: new_id()}
    warehouse.faults.status(429, sql="use schema", times=2)
    for status in (429, 200):
        for number, request_id in request_ids.items():
            assert session.at(firn).query("use schema public", request_id, sequenceId=number).status == status
    session.query(firn, "select 1")
    assert session.run(firn) == REWRITTEN
    with postgres.stopped():
        assert session.run(firn) == REWRITTEN


def test_a_database_that_comes_back_empty_lifts_no_pause(postgres, database, start_replica, ledger):
    firn = start_replica()
    run_firn("pause", "--state", firn.state)
    wait_for(lambda: metric(firn, "firn_paused"))
    postgres.run(f"drop database {database} with (force)")
    postgres.run(f"create database {database}")
    errors = metric(firn, "firn_ledger_errors_total")
    wait_for(lambda: metric(firn, "firn_ledger_errors_total") > errors + 12 or events(firn, "resumed"))
    assert metric(firn, "firn_paused") == 1
    assert ledger("select count(*) from pg_tables where schemaname = 'public'") == "0"
