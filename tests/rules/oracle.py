"""Runs `firn rewrite --jsonl`, and compares two texts by their rows on DuckDB."""

import csv
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

ROOT = Path(__file__).resolve().parents[2]
FIRN = Path(os.environ.get("FIRN_BINARY", ROOT / "build/firn")).resolve()
RULES = [path.stem for path in sorted((ROOT / "tests/rules/cases").glob("*.test")) if path.stem != "together"]

Answer = dict[str, Any]
Rows = tuple[list[str], list[tuple[Any, ...]]]


def rewrite(statements: Sequence[str], flags: Sequence[str] = ()) -> list[Answer]:
    lines = "".join(json.dumps({"id": number, "sql": sql}) + "\n" for number, sql in enumerate(statements))
    command = [
        str(FIRN),
        "rewrite",
        "--jsonl",
        "--explain",
        "--database",
        "DEMO",
        "--schema",
        "PUBLIC",
        *flags,
    ]
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def was_discarded(answer: Answer) -> bool:
    """Whether the driver had to throw away a rule's output, which a sound rule never needs."""
    return any(note["code"].startswith(("changed_", "discarded", "pass_limit")) for note in answer["notes"])


def write_stale_catalog(fresh: Path, stale: Path) -> None:
    """The catalog as it might be much later: it misses some columns, and lists others that are gone."""
    header, *rows = csv.reader(fresh.read_text().splitlines())
    kept = [row for number, row in enumerate(rows) if number % 3]
    gone = [[*row[:3], *other[3:]] for row, other in zip(rows[::5], rows[::-3], strict=False)]
    present = {tuple(row[:4]) for row in rows}
    with stale.open("w", newline="") as out:
        csv.writer(out).writerows([header, *kept, *(row for row in gone if tuple(row[:4]) not in present)])


class Database:
    def __init__(self, setup: str) -> None:
        self.connection = duckdb.connect(
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
        )
        self.connection.execute("ATTACH ':memory:' AS DEMO; CREATE SCHEMA DEMO.PUBLIC; USE DEMO.PUBLIC")
        self.connection.execute(setup)
        # DuckDB's optimiser has faults of its own, and would hide some of firn's by making the same rewrite.
        self.connection.execute("PRAGMA disable_optimizer")

    def rows(self, sql: str, binds: Sequence[Any] = (), ordered: bool = False) -> Rows:
        """Column names and rows. `sql` is in DuckDB's dialect. Raises duckdb.Error."""
        cursor = self.connection.execute(sql, list(binds))
        names = [column[0].upper() for column in cursor.description]
        found = cursor.fetchall()
        return names, found if ordered else sorted(found, key=repr)
