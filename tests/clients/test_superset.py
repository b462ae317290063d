"""Apache Superset serves a saved chart from a virtual dataset, directly and through firn."""

import json
import os
import secrets
import socket
import subprocess

import pytest
import requests

from tests.clients.programs import HERE, ROOT, installed, run
from tests.harness import offline, shop
from tests.warehouse.accounts import ACCOUNT

# Wider than any one chart needs, as virtual datasets are.
DATASET = """select o.id, o.status, o.amount, upper(o.note) as loud_note, c.name, c.country, c.email
from orders o
left join customers c on c.id = o.customer_id"""
REVENUE = {"expressionType": "SQL", "sqlExpression": "sum(amount)", "label": "revenue"}


@pytest.fixture
def superset(firn, tmp_path):
    """Calls the REST API of a running Superset. It starts after firn, so that it trusts firn's CA."""
    programs = installed(ROOT / ".venv-superset/bin", "test-clients")
    password = secrets.token_hex()
    env = {
        "SUPERSET_HOME": str(tmp_path),
        "SUPERSET_CONFIG_PATH": str(HERE / "superset/superset_config.py"),
        "SUPERSET_SECRET_KEY": secrets.token_hex(),
    }
    admin = ["--username=admin", "--firstname=A", "--lastname=A", "--email=admin@example.com"]
    for command in (["db", "upgrade"], ["fab", "create-admin", *admin, f"--password={password}"], ["init"]):
        run(programs / "superset", *command, env=env)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api/v1"
        command = [f"--bind=fd://{listener.fileno()}", "--timeout=300", "superset.app:create_app()"]
        server = subprocess.Popen(
            [programs / "gunicorn", *command],
            env=os.environ | env,
            pass_fds=[listener.fileno()],
            cwd=tmp_path,
        )
    with server, requests.Session() as session:

        def call(method, path, **body):
            reply = session.request(method, url + path, json=body or None, timeout=300)
            assert reply.ok, reply.text
            return reply.json()

        try:
            login = call("POST", "/security/login", username="admin", password=password, provider="db")
            session.headers["Authorization"] = f"Bearer {login['access_token']}"
            yield call
        finally:
            server.terminate()


def chart_data(superset, endpoint, name):
    credentials = f"ANALYST:{shop.password_of('ANALYST')}"
    uri = f"snowflake://{credentials}@{endpoint.host}:{endpoint.port}/DEMO/PUBLIC?account={ACCOUNT}"
    arguments = offline.PYTHON_OPTIONS | {"session_parameters": offline.SESSION_PARAMETERS}
    extra = json.dumps({"engine_params": {"connect_args": arguments}})
    database = superset("POST", "/database/", database_name=name, sqlalchemy_uri=uri, extra=extra)["id"]
    dataset = superset("POST", "/dataset/", database=database, schema="public", table_name=name, sql=DATASET)[
        "id"
    ]
    query = {"columns": ["STATUS"], "metrics": [REVENUE], "orderby": [[REVENUE, False]], "row_limit": 100}
    context = {"datasource": {"id": dataset, "type": "table"}, "queries": [query]}
    chart = superset(
        "POST",
        "/chart/",
        slice_name=f"Revenue by status ({name})",
        viz_type="pie",
        datasource_id=dataset,
        datasource_type="table",
        query_context=json.dumps(context),
    )["id"]
    [result] = superset("GET", f"/chart/{chart}/data/")["result"]
    return {key: result[key] for key in ("colnames", "coltypes", "data")}


@pytest.mark.tools
def test_superset_draws_the_same_chart(superset, warehouse, firn):
    direct = chart_data(superset, warehouse, "direct")
    assert "loud_note" in warehouse.executed("revenue")[-1].sql.lower()
    warehouse.clear_record()

    assert chart_data(superset, firn, "proxied") == direct
    revenue = {row["STATUS"]: float(row["revenue"]) for row in direct["data"]}
    assert revenue == {"refunded": 310.99, "paid": 252.49, "open": 70.25}
    [ran] = warehouse.executed("revenue")
    assert "loud_note" not in ran.sql.lower()
    login = warehouse.requests_to("login-request")[-1].json["data"]["CLIENT_ENVIRONMENT"]
    assert login["PLATFORM"] == ["disabled"]
