"""Times `firn analyze` on a made-up export of a million rows, beside Python's csv module only reading it.

python3 -m tests.bench.analyze_million
"""

import csv
import json
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from examples.analyze.history import DAY, History, dbt
from tests.harness.firn import firn_binary

ROWS = 1_000_000
SHAPES = 10_000


def statement(shape: int, value: int) -> str:
    columns = ", ".join(f"sum(o.measure_{n}) as total_{n}" for n in range(8))
    query = (
        f"with recent as (select * from raw.orders_{shape % 500} where placed_at > '{value}')\n"
        f"select c.region_{shape}, {columns}\n"
        f"from recent o left join customers_{shape % 50} c on c.id = o.customer_id\n"
        f"where o.store_id in ({value}, {value + 1}) group by 1"
    )
    if shape % 5:
        return query
    return dbt(f"create or replace table mart_{shape} as {query}", f"model.shop.mart_{shape}")


def write_export(path: Path) -> None:
    history = History()
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        for n in range(ROWS):
            sql = statement(history.random.randrange(SHAPES), n)
            history.add(sql, n * 30 * DAY / ROWS, history.about(8), query_id=n, warehouse_name=f"WH_{n % 7}")
            row = history.rows.pop()
            writer.writerows([row.keys(), row.values()] if n == 0 else [row.values()])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "history.csv")
        write_export(export)
        started = time.process_time()
        with export.open(newline="") as file:
            sum(1 for _ in csv.reader(file))
        peer = time.process_time() - started
        done = subprocess.run([firn_binary(), "analyze", export, "--json"], capture_output=True, check=True)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = usage.ru_utime + usage.ru_stime
        print(f"{json.loads(done.stdout)['statements']:,} rows, {os.path.getsize(export) / 1e6:.0f} MB")
        print(f"firn analyze: {seconds:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB at most")
        print(f"csv.reader alone: {peer:.1f} s; firn takes {seconds / peer:.1f} times that")


if __name__ == "__main__":
    main()
