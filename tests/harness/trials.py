"""The service login, and what tests and the demo need around shadow trials."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization

from tests.harness import shop
from tests.harness.firn import Firn, run_firn
from tests.warehouse import User, Warehouse
from tests.warehouse.accounts import ACCOUNT
from tests.warehouse.faults import Answer, matches
from tests.warehouse.messages import Request, Response, json_response
from tests.warehouse.query import Query

SERVICE_USER = "FIRN"
TRIAL_WAREHOUSE = "FIRN_TRIALS"

Json = dict[str, Any]


def private_key_pem(passphrase: str = "") -> bytes:
    encryption: serialization.KeySerializationEncryption = serialization.NoEncryption()
    if passphrase:
        encryption = serialization.BestAvailableEncryption(passphrase.encode())
    pkcs8 = serialization.PrivateFormat.PKCS8
    return shop.private_key().private_bytes(serialization.Encoding.PEM, pkcs8, encryption)


def add_service_user(warehouse: Warehouse, folder: Path) -> dict[str, object]:
    """Does what deploy/snowflake/grants.sql does, and returns the flags with which firn logs in."""
    roles = ["FIRN_SERVICE", "BI", "TRANSFORM"]
    key = shop.private_key().public_key()
    warehouse.add_user(User(SERVICE_USER, None, roles, TRIAL_WAREHOUSE, key, shop.token_of(SERVICE_USER)))
    warehouse.add_warehouse(TRIAL_WAREHOUSE, roles=roles)
    key_file = folder / "service.key"
    key_file.write_bytes(private_key_pem())
    return {"--service-account": ACCOUNT, "--service-user": SERVICE_USER, "--service-key-file": key_file}


def report_times(warehouse: Warehouse, milliseconds: Callable[[Json], int]) -> None:
    """Monitoring reports these execution times, so that no verdict hangs on how busy this machine is."""

    def with_set_time(request: Request, answer: Answer) -> Response:
        body = answer(request).body
        assert isinstance(body, bytes)
        reply = json.loads(body)
        for entry in (reply["data"] or {}).get("queries", []):
            if "stats" in entry:
                entry["stats"]["xpExecTime"] = milliseconds(entry)
        return json_response(reply)

    warehouse.faults.intercept(with_set_time, path="^/monitoring/", times=None)


def trial_queries(warehouse: Warehouse, sql: str = "") -> list[Query]:
    """What trials sent, in order."""
    return [
        query for query in warehouse.received(sql) if matches("^firn:trial:", query.parameters["QUERY_TAG"])
    ]


def events(firn: Firn, *names: str) -> list[Json]:
    lines = [json.loads(line) for line in firn.output().split("\n")[:-1] if line.startswith("{")]
    return [line for line in lines if line.get("event") in names]


def trial_of(firn: Firn, query_id: str | None) -> Json | None:
    """The event that says how the statement's trial ended or why it was skipped, once there is one."""
    return next(
        (event for event in events(firn, "trial", "trial_skipped") if event["query_id"] == query_id), None
    )


def verdicts(firn: Firn, *arguments: str) -> list[Json]:
    output = run_firn("verdicts", *arguments, "--state", firn.state, "--json").stdout
    return [json.loads(line) for line in output.splitlines()]
