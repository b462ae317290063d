"""Saves a ledger of each kind, at today's version and with every kind of record, as a migration fixture.

    cmake --build build --target proxy_tests && .venv/bin/python -m tests.replicas.make_fixtures

Run it after adding a migration. tests/unit/proxy/migration_test.cpp has the records, and opens each fixture.
"""

import contextlib
import os
import re
import sqlite3
import subprocess
import tempfile
from pathlib import Path

from tests.harness.firn import ROOT
from tests.harness.postgres import Postgres

FIXTURES = Path(__file__).with_name("fixtures")


def fill(state: str) -> None:
    options = ["--gtest_filter=Fixture.DISABLED_Write", "--gtest_also_run_disabled_tests", "--gtest_brief=1"]
    subprocess.run(
        [ROOT / "build" / "proxy_tests", *options], env=os.environ | {"FIRN_STATE": state}, check=True
    )


def save(kind: str, version: int, lines: list[str]) -> None:
    file = FIXTURES / f"{kind}-{version}.sql"
    if file.exists():
        print(f"kept {file.relative_to(ROOT)}: to change the schema, add a migration")
        return
    file.write_text("\n".join(["-- Made by tests/replicas/make_fixtures.py.", *lines, ""]))
    print(f"wrote {file.relative_to(ROOT)}")


def make_sqlite() -> None:
    with tempfile.TemporaryDirectory() as folder:
        fill(folder)
        with contextlib.closing(sqlite3.connect(Path(folder) / "ledger.sqlite")) as database:
            (version,) = database.execute("pragma user_version").fetchone()
            save("sqlite", version, [*database.iterdump(), f"PRAGMA user_version = {version};"])


def make_postgres() -> None:
    with Postgres() as server:
        fill(server.url())
        dump = server.client("pg_dump", "--inserts", "--no-owner", server.url())
        # Without psql's commands, the settings and the schema's name, it loads into any schema.
        lines = [
            re.sub(r"\bpublic\.", "", line)
            for line in dump.splitlines()
            if line and not line.startswith(("--", "\\", "SET ", "SELECT pg_catalog.set_config"))
        ]
        save("postgres", int(server.run("select version from firn_version")), lines)


if __name__ == "__main__":
    make_sqlite()
    make_postgres()
