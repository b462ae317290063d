"""Each of Snowflake's drivers runs the same scenario, straight at the stand-in and through firn."""

import base64
import json
import re
import sys

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    pkcs12,
)

from tests.clients import scenario
from tests.clients.programs import BUILT, HERE, ROOT, installed, run
from tests.harness import offline, shop, trust
from tests.warehouse.accounts import ACCOUNT


def python_4(_folder):
    return [sys.executable, HERE / "python/main.py"], offline.PYTHON_OPTIONS


def python_5(_folder):
    """A new driver rather than a new version: its core is in Rust."""
    python = installed(ROOT / ".venv-python5/bin/python", "test-drivers")
    return [python, HERE / "python/main.py"], {"custom_root_store_path": str(trust())}


def go(_folder):
    return [installed(BUILT / "go-scenario", "test-drivers")], offline.GO_PARAMETERS


def node(_folder):
    installed(HERE / "node/node_modules", "test-drivers")
    return ["node", HERE / "node/main.js"], offline.NODE_CONFIGURATION


def jdbc(folder):
    authorities = x509.load_pem_x509_certificates(trust().read_bytes())
    entries = [pkcs12.PKCS12Certificate(ca, f"ca-{n}".encode()) for n, ca in enumerate(authorities)]
    store = folder / "trust.p12"
    store.write_bytes(pkcs12.serialize_java_truststore(entries, BestAvailableEncryption(b"changeit")))
    command = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "--add-opens=java.base/java.nio=ALL-UNNAMED",  # For Arrow.
        f"-Djavax.net.ssl.trustStore={store}",
        "-Djavax.net.ssl.trustStorePassword=changeit",
        f"--class-path={installed(BUILT / 'snowflake-jdbc.jar', 'test-drivers')}",
        HERE / "jdbc/Main.java",
    ]
    return command, offline.JDBC_PROPERTIES


def run_scenario(driver, endpoint, warehouse, folder):
    command, options = driver(folder)
    key_file = folder / "user.key"
    key_file.write_bytes(shop.private_key().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    key_file.chmod(0o600)
    key_der = shop.private_key().private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    connection = {
        "host": endpoint.host,
        "port": endpoint.port,
        "account": ACCOUNT,
        "user": "ANALYST",
        "password": shop.password_of("ANALYST"),
        "private_key_file": str(key_file),
        "private_key_der": base64.urlsafe_b64encode(key_der).decode(),
        "database": "DEMO",
        "schema": "PUBLIC",
        "session_parameters": offline.SESSION_PARAMETERS,
        "options": options,
    }
    steps = [step.as_json() for step in scenario.STEPS]
    request = {"connection": connection, "steps": steps, "await_cancellable": scenario.AWAIT_CANCELLABLE}
    scenario.arrange(warehouse)
    output = run(*command, stdin=json.dumps(request), cwd=folder)
    outcomes = json.loads(re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "QUERY-ID", output.splitlines()[-1]))
    check_outcomes(outcomes)
    check_what_arrived(warehouse)
    return outcomes


def check_outcomes(outcomes):
    for step, outcome in zip(scenario.STEPS, outcomes, strict=True):
        if step.error:
            assert step.error in outcome.get("error", ""), (step.name, outcome)
        else:
            assert "rows" in outcome, (step.name, outcome)
        if step.first_column:
            assert [row[0] for row in outcome["rows"]] == step.first_column, step.name


def check_what_arrived(warehouse):
    logins = [request.json["data"] for request in warehouse.requests_to("login-request")]
    for login in logins:
        is_silent = login["CLIENT_APP_ID"] == "PythonConnector" and login["CLIENT_APP_VERSION"].startswith(
            "5."
        )
        assert login["CLIENT_ENVIRONMENT"].get("PLATFORM") == (None if is_silent else ["disabled"])
    assert not warehouse.requests_to("telemetry")
    assert logins[-1]["AUTHENTICATOR"] == "SNOWFLAKE_JWT"
    assert warehouse.requests_to("token-request")
    assert warehouse.requests_to("/chunks/")
    assert all(query.cancelled.is_set() for query in warehouse.received("step:cancel;")[-1:])
    assert len(warehouse.executed("step:write;")) == 1


@pytest.mark.parametrize(
    "driver",
    [python_4, *(pytest.param(each, marks=pytest.mark.drivers) for each in (python_5, jdbc, go, node))],
)
def test_a_driver_sees_no_difference(driver, warehouse, firn, tmp_path):
    direct = run_scenario(driver, warehouse, warehouse, tmp_path)
    proxied = run_scenario(driver, firn, warehouse, tmp_path)
    assert proxied == direct

    for step in scenario.STEPS:
        if step.kind != "login" and not step.error:
            [ran] = warehouse.executed(step.marker)
            assert (ran.sql != step.as_json()["sql"]) == step.rewritten, step.name
    for refused in ("fallback", "error"):
        assert warehouse.received(f"qualify.*step:{refused};")
