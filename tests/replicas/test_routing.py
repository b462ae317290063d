"""Warehouse routing when a session changes replica, or PostgreSQL is away."""

import contextlib
from urllib.parse import urlencode

import pytest

from tests.e2e.routing import HEAVY, LARGE, LIGHT, OWN, at_login, policy
from tests.e2e.support import events, line_of, metric, poll_to_end, post
from tests.harness import RawClient, run_firn, shop, wait_for
from tests.replicas.support import Session
from tests.warehouse.accounts import ACCOUNT

MEDIUM = "MEDIUM_WH"
NUMBERINGS = pytest.mark.parametrize(
    "numbering", [{}, {"first_number": None}, {"step": 0}], ids=["python", "node", "python5"]
)


@pytest.fixture
def log_in():
    with contextlib.ExitStack() as stack:

        def open_session(*replicas, first_number=1, step=1, own=OWN):
            clients = {firn: stack.enter_context(RawClient(firn)) for firn in replicas}
            data = {"ACCOUNT_NAME": ACCOUNT, "LOGIN_NAME": "ANALYST", "PASSWORD": shop.password_of("ANALYST")}
            wishes = {"databaseName": "DEMO", "schemaName": "PUBLIC", "roleName": "BI", "warehouse": own}
            target = f"/session/v1/login-request?{urlencode(wishes)}"
            got = clients[replicas[0]].request("POST", target, {"data": data}).json["data"]
            return Session(clients, got["token"], got["masterToken"], first_number, step)

        yield open_session


@pytest.fixture
def ran(warehouse):
    """The warehouse on which each (replica, sql) ran, or its error code."""

    def run(session, *steps):
        places = []
        for firn, sql in steps:
            reply = session.query(firn, sql).json
            by_id = {query.id: query.warehouse for query in warehouse.queries}
            places.append(by_id[reply["data"]["queryId"]] if reply["success"] else reply["code"])
        return places

    return run


def pause(*replicas):
    run_firn("pause", "--state", replicas[0].state)
    wait_for(lambda: all(metric(firn, "firn_paused") for firn in replicas))


@contextlib.contextmanager
def outage(postgres, log_in, *replicas):
    with postgres.stopped():
        wait_for(lambda: all(events(firn, "ledger_failed") for firn in replicas))
        yield
    for firn in replicas:
        wait_for(lambda firn=firn: log_in(firn).run(firn)[1] != "session_out_of_step")


@NUMBERINGS
def test_alternating_gives_the_own_warehouse_back(start_replica, log_in, ran, numbering):
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b, **numbering)
    assert ran(session, (a, HEAVY), (b, LIGHT), (a, HEAVY), (b, HEAVY), (a, LIGHT))[1:] == [OWN] * 4


@pytest.mark.parametrize("chosen", [LARGE, MEDIUM])
def test_a_use_at_the_other_replica_stands(warehouse, start_replica, log_in, ran, chosen):
    warehouse.add_warehouse(MEDIUM, "Medium")
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b)
    ran(session, (a, HEAVY), (b, f"use warehouse {chosen}"))
    pause(a, b)
    assert ran(session, (a, LIGHT), (b, LIGHT), (a, LIGHT)) == [chosen] * 3


def test_a_failed_way_back_and_a_mistyped_use_are_made_good_elsewhere(warehouse, start_replica, log_in, ran):
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b)
    ran(session, (a, HEAVY))
    warehouse.faults.fail_with("000603", f'use warehouse "{OWN}"', times=2)
    ran(session, (b, "use warehouse typo_wh"))
    assert ran(session, (a, LIGHT), (b, LIGHT)) == [OWN, OWN]


def test_a_refused_move_leaves_the_session_at_home(start_replica, log_in, ran):
    a, b = start_replica(policy(size="small")), start_replica(policy(size="small"))
    assert ran(log_in(a, b), (a, HEAVY), (b, HEAVY), (a, HEAVY)) == [OWN] * 3


def test_a_refused_login_is_brought_back_by_the_other_replica(start_replica, log_in, ran):
    a, b = start_replica(at_login("small")), start_replica(at_login("small"))
    assert ran(log_in(a, b), (b, HEAVY), (a, HEAVY), (b, HEAVY)) == [OWN] * 3


def test_a_spent_warehouse_is_left_for_good(warehouse, start_replica, log_in, ran):
    a, b = start_replica(at_login("large")), start_replica(at_login("large"))
    warehouse.faults.fail_with("090073", "orders", warehouse=LARGE, times=None)
    places = ran(log_in(a, b), *[(firn, HEAVY) for firn in (a, b, a, b, a)])
    assert places == ["090073", "090073", OWN, OWN, OWN]


@NUMBERINGS
def test_a_pause_ends_routing_at_login_at_either_replica(start_replica, log_in, ran, numbering):
    a, b = start_replica(at_login("large")), start_replica(at_login("large"))
    session = log_in(a, b, **numbering)
    assert ran(session, (b, HEAVY), (a, HEAVY)) == [LARGE, LARGE]
    pause(a, b)
    assert ran(session, (b, HEAVY), (a, HEAVY), (b, HEAVY)) == [OWN] * 3


def test_the_survivor_gives_the_warehouse_back(start_replica, log_in, ran):
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b)
    assert ran(session, (a, HEAVY)) == [LARGE]
    a.kill()
    assert ran(session, (b, LIGHT)) == [OWN]


def test_a_staying_session_is_switched_back_without_postgres(postgres, start_replica, log_in, ran):
    a = start_replica(policy())
    session = log_in(a)
    assert ran(session, (a, HEAVY)) == [LARGE]
    with outage(postgres, log_in, a):
        assert ran(session, (a, LIGHT), (a, HEAVY), (a, LIGHT)) == [OWN, LARGE, OWN]
    assert ran(session, (a, HEAVY), (a, LIGHT)) == [LARGE, OWN]


AT_LOGIN_AND_BY_STATEMENT = {
    "bi": "team: bi\nmatch: {roles: BI}\nwarehouse: {mode: route, per_statement: true, learn: false,"
    " default: medium, hints: [{tables: orders, size: large}],"
    f" sizes: {{xsmall: {OWN}, medium: {MEDIUM}, large: {LARGE}}}}}"
}


def test_the_other_replicas_switch_is_not_taken_for_the_clients(warehouse, start_replica, log_in, ran):
    warehouse.add_warehouse(MEDIUM, "Medium")
    a, b = start_replica(AT_LOGIN_AND_BY_STATEMENT), start_replica(AT_LOGIN_AND_BY_STATEMENT)
    session = log_in(a, b)
    assert ran(session, (a, HEAVY), (b, LIGHT), (a, LIGHT)) == [LARGE, MEDIUM, MEDIUM]
    pause(a, b)
    assert ran(session, (a, LIGHT), (b, LIGHT), (a, LIGHT)) == [OWN] * 3


def test_a_refused_login_just_before_an_outage_still_gets_a_warehouse(postgres, start_replica, log_in, ran):
    a = start_replica(at_login("small"))
    session = log_in(a)
    with postgres.stopped():
        wait_for(lambda: events(a, "ledger_failed"))
        assert ran(session, (a, HEAVY), (a, HEAVY)) == [OWN, OWN]


def test_a_new_session_is_only_observed_in_an_outage(postgres, start_replica, log_in, ran):
    a = start_replica(at_login("large"))
    with postgres.stopped():
        wait_for(lambda: events(a, "ledger_failed"))
        assert ran(log_in(a), (a, HEAVY), (a, HEAVY)) == [OWN, OWN]


@NUMBERINGS
def test_a_session_leaves_a_spent_warehouse_in_an_outage(
    warehouse, postgres, start_replica, log_in, ran, numbering
):
    a = start_replica(at_login("large"))
    session = log_in(a, **numbering)
    assert ran(session, (a, HEAVY), (a, HEAVY)) == [LARGE, LARGE]
    with postgres.stopped():
        wait_for(lambda: events(a, "ledger_failed"))
        warehouse.faults.fail_with("090073", "orders", warehouse=LARGE, times=None)
        assert ran(session, *[(a, HEAVY)] * 3) == ["090073", OWN, OWN]


@NUMBERINGS
def test_a_pause_in_an_outage_undoes_no_use_at_the_other_replica(
    warehouse, postgres, start_replica, log_in, ran, numbering
):
    warehouse.add_warehouse(MEDIUM, "Medium")
    a, b = start_replica(at_login("large")), start_replica(at_login("large"))
    session = log_in(a, b, **numbering)
    assert ran(session, (a, HEAVY), (a, HEAVY)) == [LARGE, LARGE]
    with postgres.stopped():
        wait_for(lambda: events(a, "ledger_failed"))
        ran(session, (b, f"use warehouse {MEDIUM}"))
        post(a, "/pause")
        assert ran(session, *[(a, LIGHT)] * 3) == [MEDIUM] * 3


def test_a_polled_use_in_an_outage_stands(warehouse, postgres, start_replica, log_in, ran):
    warehouse.add_warehouse(MEDIUM, "Medium")
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b)
    assert ran(session, (a, HEAVY)) == [LARGE]
    with outage(postgres, log_in, a, b):
        warehouse.faults.answer_on_poll("use warehouse", times=1)
        assert poll_to_end(session.at(b), session.query(b, f"use warehouse {MEDIUM}")).json["success"]
    wait_for(lambda: line_of(b, session.query(b, LIGHT))["user"] == "ANALYST")
    assert ran(session, *[(b, LIGHT)] * 3) == [MEDIUM] * 3


def test_a_mistyped_use_in_an_outage_leaves_the_way_back(postgres, start_replica, log_in, ran):
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b)
    assert ran(session, (a, HEAVY)) == [LARGE]
    with outage(postgres, log_in, a, b):
        assert not session.query(b, "use warehouse typo_wh").json["success"]
    wait_for(lambda: line_of(b, session.query(b, LIGHT))["user"] == "ANALYST")
    assert ran(session, *[(b, LIGHT)] * 3)[-1] == OWN


@pytest.mark.parametrize("chosen", [LARGE, MEDIUM])
def test_a_use_at_the_other_replica_in_an_outage_stands(
    warehouse, postgres, start_replica, log_in, ran, chosen
):
    warehouse.add_warehouse(MEDIUM, "Medium")
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b)
    assert ran(session, (a, HEAVY)) == [LARGE]
    with outage(postgres, log_in, a, b):
        assert ran(session, (b, f"use warehouse {chosen}"), (b, LIGHT))[1] == chosen
    wait_for(lambda: line_of(b, session.query(b, LIGHT))["user"] == "ANALYST", "B to identify the session")
    places = ran(session, *[(b, LIGHT)] * 3)
    assert places == [chosen] * 3


def test_a_use_that_is_out_of_step_stands(warehouse, start_replica, log_in, ran):
    """No outage: one number never reaches firn, as when a driver gives up on a request."""
    warehouse.add_warehouse(MEDIUM, "Medium")
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b)
    assert ran(session, (a, HEAVY)) == [LARGE]
    session.number += 1
    assert ran(session, (b, f"use warehouse {MEDIUM}"), (b, LIGHT), (b, LIGHT))[1:] == [MEDIUM] * 2


def test_a_refused_way_back_is_not_tried_in_a_transaction_begun_elsewhere(
    warehouse, start_replica, log_in, ran
):
    warehouse.add_warehouse("BI_WH", "X-Small", roles=["BI"])
    text = {"bi": at_login("large")["bi"].replace(OWN, "BI_WH")}
    a, b = start_replica(text), start_replica(text)
    session = log_in(a, b, own="BI_WH")
    pause(a, b)
    warehouse.faults.fail_with("003001", "use warehouse", times=None)
    ran(session, (a, "alter session set transaction_abort_on_error = true"), (b, "begin"))
    before = len(warehouse.received("use warehouse"))
    ran(session, (b, "use role finance"), (a, "select 2"))
    assert len(warehouse.received("use warehouse")) == before


def test_the_log_names_the_warehouse_of_a_session_that_is_too_far_out_of_step_to_move(
    start_replica, log_in, ran
):
    a, b = start_replica(policy()), start_replica(policy())
    session = log_in(a, b)
    assert ran(session, (a, HEAVY)) == [LARGE]
    session.number += 1
    assert line_of(b, session.query(b, LIGHT))["routed_to"] == LARGE
    assert ran(session, (b, LIGHT)) == [OWN]
