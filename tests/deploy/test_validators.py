"""Each file in deploy/ and .github/ under its own tool. `make check-deploy` runs these."""

import json
import os
import re

import pytest

from tests.deploy.machine import DEPLOY, built_package, run
from tests.deploy.queries import panel_queries
from tests.harness import firn_binary
from tests.harness.firn import ROOT

pytestmark = pytest.mark.validators


def test_alerts():
    run("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yaml")
    run("promtool", "test", "rules", DEPLOY / "prometheus/alerts.test.yaml")


def test_the_dashboards_queries_are_promql(tmp_path):
    queries = [re.sub(r"\$__\w+", "5m", query) for query in panel_queries()]
    rules = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    assert f"{len(queries)} rules found" in run("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_metrics_follow_prometheus_conventions(firn):
    run("promtool", "check", "metrics", input=firn.admin("/metrics"))


def test_unit(tmp_path):
    # verify wants the program to exist.
    unit = tmp_path / "firn.service"
    shipped = (DEPLOY / "systemd/firn.service").read_text()
    unit.write_text(shipped.replace("ExecStart=firn", f"ExecStart={firn_binary()}"))
    run("systemd-analyze", "verify", "--recursive-errors=no", unit)
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


def test_compose_file():
    settings = {"FIRN_UPSTREAM": "https://localhost", "FIRN_ALLOW_FROM": "10.0.0.0/8"}
    command = ["docker-compose", "--file", DEPLOY / "docker/compose.yaml", "config", "--format", "json"]
    service = json.loads(run(*command, env=os.environ | settings))["services"]["firn"]
    assert settings.items() <= service["environment"].items()
    assert os.path.isfile(os.path.join(service["build"]["context"], service["build"]["dockerfile"]))


def test_package():
    run("lintian", "--allow-root", "--fail-on", "error,warning", built_package())
    run("shellcheck", *(DEPLOY / "debian" / script for script in ("postinst", "prerm", "postrm")))


def test_workflow():
    run("actionlint", ROOT / ".github/workflows/ci.yml")
