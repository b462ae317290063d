"""What one replica or command decides, the other replica acts on."""

import itertools
import json

import pytest

from tests.e2e import support
from tests.harness import connect, run_firn, trials, wait_for
from tests.harness.postgres import PASSWORD
from tests.replicas.support import REWRITTEN
from tests.shadow.support import Dashboard, policy


@pytest.fixture
def start_dashboards(warehouse, start_replica, tmp_path):
    """One on each of two replicas, which have a service login."""
    flags = trials.add_service_user(warehouse, tmp_path)
    trials.report_times(warehouse, lambda entry: 2000 if "qualify" in entry["sqlText"].lower() else 4000)
    literals, dashboards = itertools.count(1000), []

    def start(text):
        for _ in range(2):
            firn = start_replica({"bi": text}, flags=flags)
            wait_for(lambda firn=firn: trials.events(firn, "catalog_changed"), "the catalog")
            dashboards.append(Dashboard(firn, connect(firn), literals))
        return dashboards

    yield start
    for dashboard in dashboards:
        if dashboard.firn.process:
            dashboard.connection.close(retry=False)


def test_quarantine_and_the_kill_switch_are_shared(warehouse, start_replica, open_session):
    a, b = start_replica(), start_replica()
    session = open_session(a, b)
    run_firn("pause", "--state", a.state)
    wait_for(lambda: session.run(a) == session.run(b) == ("forwarded", "paused"))
    run_firn("resume", "--state", a.state)
    wait_for(lambda: session.run(a) == session.run(b) == REWRITTEN)

    warehouse.faults.refuse_to_compile(support.REWRITTEN, times=1)
    assert session.run(a) == ("fell_back", "did_not_compile")
    wait_for(lambda: session.run(b) == ("forwarded", "quarantined"))

    run_firn("quarantine", "lift", "--team", "everyone", "--state", a.state)
    wait_for(lambda: session.run(a) == session.run(b) == REWRITTEN)
    assert "ledger_in_use" not in a.output() + b.output()


def test_trials_at_both_replicas_add_up_to_one_verdict_that_every_command_reads(start_dashboards, ledger):
    a, b = start_dashboards(policy())
    for dashboard, verdict in [(a, "trying"), (b, "trying"), (a, "proven")]:
        assert dashboard.trial()["verdict"] == verdict
        wait_for(lambda: not ledger("select * from leases"))
    line = wait_for(lambda: (line := b.run())["reason"] == "proven" and line)

    state = ("--state", a.firn.state)
    assert json.loads(run_firn("explain", line["query_id"], *state, "--json").stdout)["reason"] == "proven"
    assert line["shape"] in run_firn("analyze", *state, "--json").stdout
    assert line["shape"] in run_firn("report", *state, "--out", "-", "--format", "csv").stdout
    assert line["shape"] in a.firn.admin("/report.csv")
    run_firn("verdicts", "block", line["shape"], *state)
    wait_for(lambda: a.run()["reason"] == b.run()["reason"] == "blocked")


def test_a_trial_is_not_run_twice_and_is_taken_over_when_its_lease_expires(
    warehouse, start_dashboards, ledger
):
    a, b = start_dashboards(policy("shadow"))
    gate = warehouse.faults.hold(support.REWRITTEN, times=1)
    a.run()
    gate.wait_until_reached()
    a.firn.kill()

    passed_over = b.run()["query_id"]
    wait_for(lambda: support.metric(b.firn, "firn_trials_passed_over_total") == 1)
    assert trials.trial_of(b.firn, passed_over) is None
    assert len(trials.trial_queries(warehouse, support.REWRITTEN)) == 1

    gate.release()
    ledger("update leases set expires_at = expires_at - 3600000")
    assert b.trial()["finding"] == "same"


def test_a_budget_is_spent_once_for_all_replicas(start_dashboards, ledger):
    # Enough for one trial, and the minute for which the warehouse then idles.
    a, b = start_dashboards(policy("shadow", credits=0.033))
    assert a.trial()["finding"] == "same"
    wait_for(lambda: not ledger("select * from leases"))
    assert b.trial()["reason"] == "budget_spent"


def test_the_password_can_come_from_the_environment_or_a_file(
    postgres, database, start_replica, open_session, tmp_path
):
    file = tmp_path / "pgpass"
    file.write_text(f"*:*:*:firn:{PASSWORD}\n")
    file.chmod(0o600)
    flags = {"--state": postgres.url(database, password="")}
    a = start_replica(flags=flags, environment={"PGPASSWORD": PASSWORD})
    b = start_replica(flags=flags, environment={"PGPASSFILE": str(file)})
    assert open_session(a, b).run(b) == REWRITTEN


def test_no_message_holds_the_password(postgres, database, start_replica):
    refused = start_replica(flags={"--state": postgres.url(database, password="wrong-secret")})
    assert "password authentication failed" in support.events(refused, "ledger_failed")[0]["cause"]
    working = start_replica()
    for state, cause in [
        (refused.state, "password authentication failed"),
        (working.state, "has no query"),
        (postgres.url(), "holds no ledger"),
        (postgres.url(password="wrong-secret%"), "is not a URL"),
    ]:
        said = run_firn("explain", "01b2", "--state", state, check=False).stderr
        assert cause in said
        said += refused.output() + working.output()
        assert "secret" not in said and PASSWORD not in said
