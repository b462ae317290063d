"""A ledger of made-up verdicts and savings, for the report's tests and its picture.

tools/loopback-only .venv/bin/python -m tests.shadow.synthetic docs/report.png
"""

import contextlib
import hashlib
import json
import random
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

from tests.harness import Firn, run_firn
from tests.harness.browser import open_browser
from tests.warehouse import Warehouse

DAYS = 28
DAY_MS = 86_400_000
SOURCES = [
    ("finance", "metabase dashboard 12", ["prune_projections"]),
    ("dbt", "dbt model.shop.customer_revenue", ["prune_projections", "inline_ctes"]),
    ("product", "superset dashboard 7", ["remove_unused_joins"]),
    ("dbt", "dbt model.shop.shipments", ["qualify_dedup"]),
    ("marketing", "sigma workbook 4Xk2", ["split_null_partitions"]),
]
VERDICTS = [
    ("proven", 0.45),
    ("proven", 0.7),
    ("neutral", 1.0),
    ("proven", 0.3),
    ("slower", 1.4),
    ("neutral", 0.98),
]
DIFF = """@@ -1,2 +1,2 @@
 select id, amount
-from (select id, amount, note from orders)
+from (select id, amount from orders)
"""


def add_shape(ledger, number, team, source, rules, diff=DIFF, days=DAYS):
    chance = random.Random(number)
    key = hashlib.sha256(str(number).encode()).hexdigest()[:32]
    status, ratio = VERDICTS[number % len(VERDICTS)]
    before = chance.randint(8, 40) * 1000
    timings = [
        {
            "baseline": {"execution_ms": before, "credits_per_hour": 4},
            "candidate": {
                "execution_ms": round(before * ratio * chance.uniform(0.93, 1.07)),
                "credits_per_hour": 4,
            },
        }
        for _ in range(4)
    ]
    record = {
        "key": key,
        "team": team,
        "shape": key[16:],
        "database": team,
        "schema": "PUBLIC",
        "rules": rules,
    }
    record |= {"diff": diff, "status": status, "trials": len(timings), "timings": timings}
    now = int(time.time() * 1000)
    ledger.execute("insert into verdicts values (?, ?, ?, ?)", (key, now, now, json.dumps(record)))

    per_run = round(before * (1 - ratio) * 4 / 3.6) if status == "proven" else 0
    first_day = now // DAY_MS - days + 1
    for age in range(days):
        is_weekend = (first_day + age + 3) % 7 >= 5
        runs = chance.randint(60, 90) // (3 if is_weekend else 1)
        applied = runs if per_run and age >= 5 + 3 * (number % len(SOURCES)) else 0
        forgone = (runs - applied) * per_run if age >= 2 else 0
        spent = 300_000 if age < 2 else 100_000 * bool(per_run)
        row = (first_day + age, team, key, source, runs, applied, applied * per_run, forgone, spent)
        ledger.execute("insert into usage values (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        ledger.execute(
            "insert into totals values (?, ?, ?, ?, ?, 0, 0, 0, 0)", (row[0], team, key, runs * 3, applied)
        )


@contextlib.contextmanager
def ledger_of(firn):
    with contextlib.closing(sqlite3.connect(firn.state / "ledger.sqlite", timeout=60)) as ledger, ledger:
        yield ledger


def take_picture(picture):
    with (
        tempfile.TemporaryDirectory() as folder,
        Warehouse() as warehouse,
        Firn(warehouse, Path(folder)) as firn,
    ):
        with ledger_of(firn) as ledger:
            for number in range(18):
                add_shape(ledger, number, *SOURCES[number % len(SOURCES)])
        page = Path(folder, "report.html")
        run_firn(
            "report", "--state", firn.state, "--out", page, "--subtitle", "a sample with made-up figures"
        )
        with open_browser(1140, 1180) as browser:
            browser.get(page.as_uri())
            browser.save_screenshot(picture)


if __name__ == "__main__":
    take_picture(sys.argv[1])
