"""A proven rewrite fails for a client, by its own fault or by the client's."""

import pytest
from snowflake.connector.errors import Error

from tests.harness import connect, run_firn, trials, wait_for
from tests.shadow.support import TILE, change_policy, fail_runs, metric, policy

ODD_ONE = TILE.format(777)
ODD_FILTER = "id < 777"


@pytest.fixture
def dashboard(start):
    proven = start()
    assert proven.settle()[-1] == "proven"
    return proven


def fail_for_the_client(dashboard, sql=ODD_ONE):
    with pytest.raises(Error) as failure:
        dashboard.run(sql)
    assert dashboard.firn.statement(failure.value.sfqid)["action"] == "rewritten"
    return failure.value.sfqid


def trial_of(dashboard, query_id):
    event = wait_for(lambda: trials.trial_of(dashboard.firn, query_id))
    return event["reason"], event.get("verdict")


def decide(dashboard, action):
    run_firn("verdicts", action, dashboard.verdict()["key"], "--state", dashboard.firn.state)


@pytest.mark.parametrize("code", ["100051", "000603"])
def test_a_rewrite_that_begins_to_fail_fails_one_client(dashboard, warehouse, code):
    fail_runs(warehouse, code, "qualify")
    query_id = fail_for_the_client(dashboard)
    assert dashboard.run()["action"] == "forwarded"
    assert trial_of(dashboard, query_id) == ("rewrite_failed", "mismatch")
    [warning] = trials.events(dashboard.firn, "proof_suspended")
    assert (warning["query_id"], warning["code"]) == (query_id, code)
    assert metric(dashboard.firn, "firn_proofs_suspended_total") == 1


def test_the_clients_own_mistakes_cost_no_proof(dashboard, warehouse):
    before = dashboard.verdict()
    fail_runs(warehouse, "100051", ODD_FILTER)
    for _ in range(4):  # More than make a verdict inconclusive.
        assert trial_of(dashboard, fail_for_the_client(dashboard)) == ("original_failed", "proven")
    assert dashboard.run()["reason"] == "proven"
    assert dashboard.verdict() == before


def test_an_original_that_fails_otherwise_clears_nothing(dashboard, warehouse):
    fail_runs(warehouse, "100051", ODD_FILTER, also="qualify")
    fail_runs(warehouse, "003001", ODD_FILTER)
    assert trial_of(dashboard, fail_for_the_client(dashboard)) == ("original_failed", "proven")
    assert dashboard.run()["action"] == "forwarded"


def test_a_mistake_that_was_under_way_clears_no_other_failure(dashboard, warehouse, background):
    fail_runs(warehouse, "100051", ODD_FILTER)
    fail_runs(warehouse, "000630", "id < 888", also="qualify")
    gate = warehouse.faults.hold_on_the_network(ODD_FILTER)
    with connect(dashboard.firn) as other:
        mistake = background(other.cursor().execute, ODD_ONE)
        gate.wait_until_reached()
        assert trial_of(dashboard, fail_for_the_client(dashboard, TILE.format(888)))[0] == "timed_out"
        gate.release()
        assert trial_of(dashboard, mistake.exception().sfqid) == ("original_failed", "proven")
    assert dashboard.run()["action"] == "forwarded"


def test_a_suspension_shows_and_outlasts_a_block(dashboard, warehouse, tmp_path):
    fail_runs(warehouse, "000630", ODD_FILTER)
    assert trial_of(dashboard, fail_for_the_client(dashboard))[0] == "timed_out"
    decide(dashboard, "block")
    decide(dashboard, "release")
    assert dashboard.verdict()["suspended_until"] > 0
    state = dashboard.firn.state
    assert "proven, suspended" in run_firn("verdicts", "--state", state, "--status", "suspended").stdout
    run_firn("report", "--state", state, "--out", tmp_path / "savings.html")
    assert ">suspended<" in (tmp_path / "savings.html").read_text()
    decide(dashboard, "release")
    assert run_firn("verdicts", "--state", state, "--status", "suspended").stdout == "no verdicts\n"


def test_a_matching_trial_clears_no_failure_in_a_clients_session(dashboard, warehouse):
    gate = warehouse.faults.hold("HASH_AGG", times=1)
    fail_runs(warehouse, "100051", ODD_FILTER, also="qualify")
    query_id = fail_for_the_client(dashboard)
    gate.wait_until_reached()
    warehouse.faults.clear()
    assert trial_of(dashboard, query_id) == ("", "proven")
    assert dashboard.run()["action"] == "forwarded"
    assert dashboard.verdict()["reason"] == "failed_for_a_client"


def test_a_recheck_under_way_does_not_displace_the_failed_statement(start, warehouse):
    dashboard = start(flags={"--recheck-hours": 1e-9})
    assert dashboard.settle()[-1] == "proven"
    fail_runs(warehouse, "100051", ODD_FILTER, also="qualify")
    gate = warehouse.faults.hold("HASH_AGG", times=1)
    wait_for(lambda: dashboard.run() and gate.reached.is_set())
    query_id = fail_for_the_client(dashboard)
    gate.release()
    assert trial_of(dashboard, query_id) == ("rewrite_failed", "mismatch")


def test_a_suspension_without_a_trial_is_stored_until_it_is_released(dashboard, warehouse):
    change_policy(dashboard, policy().replace("sample: 1", "sample: 0"))
    fail_runs(warehouse, "000630", ODD_FILTER)
    fail_for_the_client(dashboard)
    wait_for(lambda: dashboard.verdict()["reason"] == "failed_for_a_client")
    dashboard.firn.restart()
    assert dashboard.run()["action"] == "forwarded"
    decide(dashboard, "release")
    wait_for(lambda: dashboard.run()["reason"] == "proven")


def test_a_pinned_rewrite_is_still_sent_and_tried(dashboard, warehouse):
    decide(dashboard, "pin")
    change_policy(dashboard, policy(credits=0.001))
    fail_runs(warehouse, "100051", ODD_FILTER, also="qualify")
    assert trial_of(dashboard, fail_for_the_client(dashboard)) == ("budget_spent", None)
    change_policy(dashboard, policy())
    assert trial_of(dashboard, fail_for_the_client(dashboard)) == ("rewrite_failed", "mismatch")


@pytest.mark.parametrize("code", ["000604", "000606", "090073"])
def test_a_cancel_or_a_warehouses_fault_leaves_a_proof(dashboard, warehouse, code):
    fail_runs(warehouse, code, ODD_FILTER)
    fail_for_the_client(dashboard)
    assert dashboard.run()["reason"] == "proven"
