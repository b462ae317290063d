"""Runs the commands that docs/operations.md gives for backup and restore."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.deploy.machine import run
from tests.harness import connect, run_firn, shop, wait_for
from tests.harness.firn import ROOT
from tests.harness.postgres import Postgres

PAGE = (ROOT / "docs/operations.md").read_text()


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


def command_for(program, word, state):
    command = re.search(rf"^    (?:sudo -u firn )?({program} .*{word}.*)", PAGE, re.M)[1]
    return command.replace("/var/lib/firn", state)


def documented(program, word, state):
    run("sh", "-c", command_for(program, word, state), env=os.environ | {"FIRN_STATE": state})


def is_known(query_id, state):
    return run_firn("explain", query_id, "--state", state, check=False).returncode == 0


def recorded_statement(connection, state):
    query_id = connection.cursor().execute(shop.LATEST_ORDERS).sfqid
    wait_for(lambda: is_known(query_id, state), "the ledger's record")
    return query_id


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_backup_of_a_running_firn_can_be_restored(kind, request, start_firn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if kind == "sqlite":
        state = str(tmp_path / "ledger")
        backup, restore = ("sqlite3", "VACUUM INTO"), [("sqlite3", "DELETE")]
    else:
        server = request.getfixturevalue("postgres")
        state = server.url(server.new_database())
        backup, restore = ("pg_dump", ""), [("pg_restore", ""), ("psql", "")]
    firn = start_firn(flags={"--state": state})
    with connect(firn) as connection:
        before = recorded_statement(connection, state)
        documented(*backup, state)
        after = recorded_statement(connection, state)
        firn.stop()
        for step in restore:
            documented(*step, state)
        firn.start()
        assert firn.statement(recorded_statement(connection, state))["reason"] == "unknown_session"

    assert (is_known(before, state), is_known(after, state)) == (True, False)
    with connect(firn) as connection:
        assert firn.statement(recorded_statement(connection, state))["action"] == "rewritten"


@pytest.mark.parametrize("fault", ["missing", "empty", "cut short", "a page lost"])
def test_a_restore_from_a_bad_backup_leaves_the_ledger(fault, start_firn, tmp_path):
    state = str(tmp_path / "ledger")
    firn = start_firn(flags={"--state": state})
    with connect(firn) as connection:
        query_id = recorded_statement(connection, state)
    firn.stop()
    backup = tmp_path / "ledger/backup.sqlite"
    if fault != "missing":
        documented("sqlite3", "VACUUM INTO", state)
        with closing(sqlite3.connect(backup)) as database:
            (page,) = database.execute(
                "select rootpage from sqlite_master where name = 'decisions'"
            ).fetchone()
        whole, size = backup.read_bytes(), 4096
        holed = whole[: (page - 1) * size] + bytes(size) + whole[page * size :]
        backup.write_bytes({"empty": b"", "cut short": whole[: len(whole) // 2], "a page lost": holed}[fault])
    restore = subprocess.run(["sh", "-c", command_for("sqlite3", "DELETE", state)], check=False)
    assert restore.returncode != 0
    assert is_known(query_id, state)


def test_a_restore_into_a_missing_folder_fails(start_firn, tmp_path):
    state = str(tmp_path / "ledger")
    firn = start_firn(flags={"--state": state})
    with connect(firn) as connection:
        recorded_statement(connection, state)
    documented("sqlite3", "VACUUM INTO", state)
    mistyped = command_for("sqlite3", "DELETE", state).replace("/ledger.sqlite", "/missing/ledger.sqlite")
    assert subprocess.run(["sh", "-c", mistyped], check=False).returncode != 0
