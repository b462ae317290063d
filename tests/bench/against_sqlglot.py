"""CPU time per query of firn and of sqlglot's optimizer, on the same queries and catalog in one run.

Run it with a Python that has the sqlglot to compare: pinned, newest, or `sqlglot[c]`, the compiled build.
"""

import argparse
import csv
import json
import os
import subprocess
import time
from collections import defaultdict
from importlib.metadata import distributions
from pathlib import Path

import sqlglot
from sqlglot.optimizer import RULES, optimize

FIRN = Path(__file__).resolve().parents[2] / "build/firn"
# The passes that do what firn's rules do. The whole optimizer takes longer.
PASSES = ["qualify", "pushdown_projections", "merge_subqueries", "eliminate_ctes"]
FIRN_ROUNDS = 50


def sqlglot_seconds(queries: list[str], catalog: Path) -> float:
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    with catalog.open() as rows:
        for row in csv.DictReader(rows):
            tables[row["TABLE_NAME"]][row["COLUMN_NAME"]] = row["DATA_TYPE"]
    schema = sqlglot.MappingSchema(dict(tables), dialect="snowflake")
    passes = [rule for rule in RULES if rule.__name__ in PASSES]
    start = time.process_time()
    for sql in queries:
        optimize(sql, schema=schema, dialect="snowflake", rules=passes).sql("snowflake")
    return (time.process_time() - start) / len(queries)


def firn_seconds(queries: list[str], catalog: Path) -> float:
    """Of the whole process: starting, reading the catalog, and JSON in and out."""
    lines = "".join(json.dumps({"id": 0, "sql": sql}) + "\n" for sql in queries) * FIRN_ROUNDS
    flags = ["--jsonl", "--catalog", str(catalog), "--database", "DEMO", "--schema", "PUBLIC"]
    before = os.times()
    subprocess.run([FIRN, "rewrite", *flags], input=lines.encode(), stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    spent = after.children_user + after.children_system - before.children_user - before.children_system
    return spent / (len(queries) * FIRN_ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", type=Path, help='JSON lines with a "sql" field')
    parser.add_argument("catalog", type=Path, help="their tables' columns, in DEMO.PUBLIC")
    arguments = parser.parse_args()
    queries = [json.loads(line)["sql"] for line in arguments.queries.read_text().splitlines()]
    peer = min(sqlglot_seconds(queries, arguments.catalog) for _ in range(2))
    ours = min(firn_seconds(queries, arguments.catalog) for _ in range(2))
    build = ", ".join(f"{d.name} {d.version}" for d in distributions() if d.name.startswith("sqlglot"))
    print(f"{build}: {peer * 1e3:.1f} ms; firn: {ours * 1e3:.3f} ms; {peer / ours:.0f} times")


if __name__ == "__main__":
    main()
