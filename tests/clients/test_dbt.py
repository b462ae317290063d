"""`dbt build` with dbt-snowflake: a view, a table, an incremental merge and tests."""

import json

import pytest

from tests.clients.programs import HERE, ROOT, installed, run
from tests.harness import shop
from tests.warehouse.accounts import ACCOUNT

MODELS = ("stg_orders", "customer_revenue", "latest_orders")


def build_twice(endpoint, warehouse, folder):
    """The second build merges. Returns each node's status, and each model's columns and rows."""
    target = {
        "type": "snowflake",
        "host": endpoint.host,
        "port": endpoint.port,
        "account": ACCOUNT,
        "user": "TRANSFORMER",
        "password": shop.password_of("TRANSFORMER"),
        "database": "DEMO",
        "schema": "DBT",
        "threads": 2,
        "insecure_mode": True,  # dbt's name for turning OCSP off. Certificates are still verified.
        "platform_detection_timeout_seconds": 0.0,
    }
    (folder / "profiles.yml").write_text(
        json.dumps({"shop": {"target": "test", "outputs": {"test": target}}})
    )
    warehouse.run("drop schema if exists dbt cascade")
    warehouse.clear_record()

    statuses = []
    for until in ("2026-02-01", "2027-01-01"):
        run(
            *(installed(ROOT / ".venv-dbt/bin/dbt", "test-clients"), "build", "--vars", f"until: '{until}'"),
            *("--project-dir", HERE / "dbt/project", "--profiles-dir", folder),
            *("--target-path", folder / "target", "--log-path", folder / "logs"),
        )
        results = json.loads((folder / "target/run_results.json").read_text())["results"]
        statuses.append({result["unique_id"]: result["status"] for result in results})
    models = {
        name: (
            warehouse.run(f"describe table dbt.{name}"),
            warehouse.run(f"select * from dbt.{name} order by 1"),
        )
        for name in MODELS
    }
    return statuses, models


@pytest.mark.tools
def test_dbt_builds_the_same_models(warehouse, firn, tmp_path):
    direct = build_twice(warehouse, warehouse, tmp_path)
    [original_view, _] = (query.sql for query in warehouse.executed(r"view demo\.dbt\.stg_orders"))
    assert not warehouse.executed("qualify")

    statuses, models = build_twice(firn, warehouse, tmp_path)
    assert (statuses, models) == direct
    assert sorted(statuses[1].values()) == ["pass"] * 5 + ["success"] * 3
    assert [row[:2] for row in models["latest_orders"][1]] == [(1, 8), (2, 4), (3, 5)]

    assert len(warehouse.executed(r"table demo\.dbt\.latest_orders.*qualify")) == 1
    assert len(warehouse.executed(r"temporary view demo\.dbt\.latest_orders__dbt_tmp.*qualify")) == 1
    assert len(warehouse.executed("merge into")) == 1
    # A lasting view keeps the text that its author wrote.
    assert {query.sql for query in warehouse.executed(r"view demo\.dbt\.stg_orders")} == {original_view}
    login = warehouse.requests_to("login-request")[0].json["data"]["CLIENT_ENVIRONMENT"]
    assert (login["APPLICATION"], login["PLATFORM"]) == ("dbt", ["disabled"])
