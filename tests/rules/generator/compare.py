"""Rewrites generated queries, and runs each both ways on DuckDB.

python -m tests.rules.generator.compare --queries 100000
"""

import argparse
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from tests.rules.generator.queries import Generator
from tests.rules.generator.tables import catalog_csv, setup_sql
from tests.rules.oracle import RULES, Answer, Database, rewrite, was_discarded, write_stale_catalog

BATCH = 50  # Queries that share their data and their flags.


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)


def flag_sets(folder: Path) -> list[list[str]]:
    (folder / "fresh.csv").write_text(catalog_csv())
    write_stale_catalog(folder / "fresh.csv", folder / "stale.csv")
    fresh, stale = ["--catalog", str(folder / "fresh.csv")], ["--catalog", str(folder / "stale.csv")]
    single_use = ["--set", "inline_ctes.single_use=true"]
    all_but_one = [
        [*fresh, "--rules", ",".join(other for other in RULES if other != rule)] for rule in RULES[:2]
    ]
    return [fresh, [], [*fresh, *single_use], stale, *all_but_one, single_use]


def compare(database: Database, sql: str, answer: Answer, may_fail: bool, tally: Tally) -> None:
    try:
        before = database.rows(sql)
    except duckdb.Error:
        tally.counts["invalid"] += 1
        return
    tally.counts.update([answer["status"], *answer["rules"]])
    tally.counts["discarded"] += was_discarded(answer)
    if answer["status"] != "rewritten":
        return
    tally.counts["rewritten, with rows"] += bool(before[1])
    try:
        fault = None if database.rows(answer["sql"]) == before else "other rows"
    except duckdb.Error as error:
        fault = None if may_fail and isinstance(error, duckdb.BinderException) else str(error)
        tally.counts["failed to compile under the stale catalog"] += fault is None
    if fault:
        tally.differences.append(f"{fault}\n{sql}\n=>\n{answer['sql']}")


def run(queries: int, first_seed: int = 0, stop_at_first: bool = False) -> Tally:
    tally = Tally()
    with tempfile.TemporaryDirectory() as folder:
        choices = flag_sets(Path(folder))
        for start in range(first_seed, first_seed + queries, BATCH):
            flags = choices[start // BATCH % len(choices)]
            database = Database(setup_sql(start))
            statements = [Generator(seed).statement() for seed in range(start, start + BATCH)]
            answers = rewrite(statements, flags)
            for sql, answer in zip(statements, answers, strict=True):
                compare(database, sql, answer, any("stale" in flag for flag in flags), tally)
            again = rewrite([answer["sql"] for answer in answers], flags)
            tally.differences += [f"rewritten twice\n{a['sql']}" for a in again if a["status"] == "rewritten"]
            if stop_at_first and tally.differences:
                break
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stop-at-first", action="store_true", help="stop at the first difference")
    arguments = parser.parse_args()
    tally = run(arguments.queries, arguments.seed, arguments.stop_at_first)
    for difference in sorted(tally.differences, key=len)[:5]:
        print(difference, end="\n\n")
    print(dict(tally.counts), f"{len(tally.differences)} differences")
    return 1 if tally.differences else 0


if __name__ == "__main__":
    sys.exit(main())
