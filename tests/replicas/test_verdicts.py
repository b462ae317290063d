"""Verdicts and their baselines, shared between replicas."""

import itertools

import pytest

from tests.e2e import support
from tests.harness import connect, trials, wait_for
from tests.shadow.support import TILE, Dashboard, policy, spoil_rewrites
from tests.shadow.test_changes_after_a_verdict import BOTH_RULES_APPLY as BOTH
from tests.shadow.test_changes_after_a_verdict import with_rules
from tests.shadow.test_hints import TO_LARGE, routing

# One policy before and after a change, while replicas have both.
OLD = with_rules("auto", "{prune_projections: {mode: enforce}, qualify_dedup: {}}")
NEW = with_rules("auto", "[prune_projections, qualify_dedup]")
NO_TRIALS = ("sample: 1", "sample: 0.000001")


@pytest.fixture
def start(warehouse, start_replica, tmp_path):
    service = trials.add_service_user(warehouse, tmp_path)
    warehouse.add_warehouse("FIRN_TRIALS_LARGE", "Large")
    times = {"FIRN_TRIALS": 32_000, "FIRN_TRIALS_LARGE": 2000}
    trials.report_times(
        warehouse,
        lambda e: times.get(e["warehouseName"], 10) // (4 if "qualify" in e["sqlText"].lower() else 1),
    )
    literals, dashboards = itertools.count(1000), []

    def start_one(text, flags=None, **options):
        firn = start_replica({"bi": text}, flags=service | (flags or {}))
        wait_for(lambda: trials.events(firn, "catalog_changed"), "the catalog")
        dashboards.append(Dashboard(firn, connect(firn, **options), literals))
        return dashboards[-1]

    yield start_one
    for dashboard in dashboards:
        if dashboard.firn.process:
            dashboard.connection.close(retry=False)


@pytest.fixture
def trial(ledger):
    """The verdict after the statement's trial, once the next replica may begin one."""

    def run(dashboard, sql=TILE):
        verdict = dashboard.trial(sql)["verdict"]
        wait_for(lambda: not ledger("select * from leases"))
        return verdict

    return run


def test_a_proof_is_used_only_by_replicas_with_its_baseline(start, trial):
    a, same, other = start(OLD), start(OLD), start(NEW.replace(*NO_TRIALS))
    assert [trial(a, BOTH) for _ in range(3)][-1] == "proven"
    wait_for(lambda: same.run(BOTH)["reason"] == "proven")
    assert other.run(BOTH)["reason"] == "not_proven"
    trials.verdicts(a.firn, "pin", a.verdict()["key"])
    wait_for(lambda: other.run(BOTH)["action"] == "rewritten")


def test_a_mismatch_binds_a_replica_with_more_rules_and_a_reset_frees_it(warehouse, start, trial):
    a = start(with_rules("auto", "[qualify_dedup]"))
    b = start(with_rules("enforce", "[prune_projections, qualify_dedup]").replace(*NO_TRIALS))
    c = start(with_rules("enforce", "[qualify_dedup]").replace("team: bi", "team: other"))
    assert b.run(BOTH)["reason"] == c.run(BOTH)["reason"] == "enforced"
    spoil_rewrites(warehouse)
    assert trial(a, BOTH) == "mismatch"
    wait_for(lambda: b.run(BOTH)["reason"] == c.run(BOTH)["reason"] == "mismatch")
    (found,) = trials.verdicts(a.firn, "--status", "mismatch")
    trials.verdicts(a.firn, "reset", found["key"])
    wait_for(lambda: b.run(BOTH)["reason"] == c.run(BOTH)["reason"] == "enforced")


def test_a_mismatch_against_another_baseline_ends_a_proof(warehouse, start, trial):
    a, b = start(OLD), start(NEW)
    assert [trial(a, BOTH) for _ in range(3)][-1] == "proven"
    spoil_rewrites(warehouse)
    assert trial(b, BOTH) == "mismatch"
    wait_for(lambda: a.run(BOTH)["rules"] == ["prune_projections"])


@pytest.mark.parametrize("where", ["replica", "restart"])
def test_a_hints_proof_outlasts_another_text(start, trial, where):
    text = routing(TO_LARGE).replace("mode: shadow", "mode: auto\nrules: {qualify_dedup: {mode: enforce}}")
    sql = TILE.replace("from orders", 'from orders "o"')
    a = start(text)
    assert [trial(a, sql) for _ in range(3)][-1] == "proven"
    firn = start(text).firn if where == "replica" else a.firn
    if where == "restart":
        firn.restart()
    with connect(firn, session_parameters={"QUOTED_IDENTIFIERS_IGNORE_CASE": True}) as connection:
        other = Dashboard(firn, connection, a.literals)
        query_id = other.run(sql)["query_id"]
        trial(other, "select count(*) from orders")  # Trials go in turn.
    assert not trials.trial_of(firn, query_id)
    assert "proven" in [verdict["verdict"] for verdict in trials.verdicts(firn)]


@pytest.mark.parametrize("stops", [False, True], ids=["survives", "is stopped"])
def test_a_mismatch_found_in_an_outage(warehouse, postgres, start, stops):
    a, b = start(policy("shadow")), start(policy("enforce"))
    assert b.run()["reason"] == "enforced"
    gate = warehouse.faults.hold(support.REWRITTEN, times=1)
    spoil_rewrites(warehouse)
    query_id = a.run()["query_id"]
    gate.wait_until_reached()
    with postgres.stopped():
        gate.release()
        assert wait_for(lambda: trials.trial_of(a.firn, query_id))["verdict"] == "mismatch"
        if stops:
            assert a.firn.stop() == 0
    if stops:
        assert support.events(a.firn, "ledger_changes_lost")
    else:
        wait_for(lambda: b.run()["reason"] == "mismatch")


def test_a_replica_that_was_cut_off_wipes_no_proof_without_a_trial(postgres, database, start, trial):
    role = f"cut_{database}"
    postgres.run(f"create role {role} superuser login password 'open-sesame'")
    a = start(OLD)
    b = start(NEW.replace(*NO_TRIALS), {"--state": postgres.url(database, user=role)})
    b.run("select {}")
    postgres.run(f"alter role {role} nologin")
    postgres.run(f"select pg_terminate_backend(pid) from pg_stat_activity where usename = '{role}'")
    wait_for(lambda: support.events(b.firn, "ledger_failed"))
    assert b.run(BOTH)["reason"] == "not_proven"
    assert [trial(a, BOTH) for _ in range(3)][-1] == "proven"
    postgres.run(f"alter role {role} login")
    wait_for(
        lambda: support.metric(b.firn, "firn_verdicts", status="proven") or a.verdict()["verdict"] != "proven"
    )
    assert a.verdict()["verdict"] == "proven"
