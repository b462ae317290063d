"""Builds made-up exports of ACCOUNT_USAGE.QUERY_HISTORY, for the sample, the tests and the benchmark."""

import csv
import io
import json
import random
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

MINUTE, HOUR, DAY = 60, 3600, 86400
GB = 10**9
FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC)

TEXTS = {
    "database_name": "SHOP",
    "schema_name": "CORE",
    "user_name": "PIPELINE",
    "role_name": "TRANSFORMER",
    "query_tag": "",
    "warehouse_name": "TRANSFORM_WH",
    "warehouse_size": "Medium",
    "execution_status": "SUCCESS",
}
FIGURES = (
    "queued_provisioning_time",
    "bytes_scanned",
    "bytes_written",
    "rows_produced",
    "rows_inserted",
    "rows_updated",
    "rows_deleted",
    "partitions_scanned",
    "partitions_total",
    "bytes_spilled_to_local_storage",
    "bytes_spilled_to_remote_storage",
)

Row = dict[str, Any]


def timestamp(seconds: float) -> str:
    return (FIRST_DAY + timedelta(seconds=seconds)).strftime("%Y-%m-%d %H:%M:%S.%f")[:-3] + " +0000"


def dbt(sql: str, node: str) -> str:
    return f"{sql}\n/* {json.dumps({'app': 'dbt', 'dbt_version': '1.9.0', 'node_id': node})} */"


def dbt_test(check: str, name: str) -> str:
    wrapper = "select count(*) as failures, count(*) != 0 as should_warn from ({}) dbt_internal_test"
    return dbt(wrapper.format(check), f"test.shop.{name}.5f1c")


def to_csv(rows: list[Row], **dialect: Any) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


class History:
    """Times are seconds from the first midnight. Other arguments are columns, in lower case."""

    def __init__(self, days: int = 7) -> None:
        self.days = days
        self.rows: list[Row] = []
        self.random = random.Random(7)

    def add(self, sql: str, at: float, seconds: float, **columns: Any) -> float:
        """Returns when the statement ends."""
        row = {
            "query_id": f"synthetic-{len(self.rows):06}",
            "query_text": sql,
            "start_time": timestamp(at),
            "end_time": timestamp(at + seconds),
            "total_elapsed_time": round(seconds * 1000),
            "execution_time": round(seconds * 1000),
            **TEXTS,
            **dict.fromkeys(FIGURES, 0),
            **columns,
        }
        self.rows.append({name.upper(): value for name, value in row.items()})
        return at + seconds

    def every(self, period: float, sql: str, at: float = 0, seconds: float = 5, **columns: Any) -> None:
        """A column may be a function of the run's number."""
        for number, start in enumerate(range(int(at), self.days * DAY, int(period))):
            values = {name: value(number) if callable(value) else value for name, value in columns.items()}
            self.add(sql, start + self.random.uniform(0, 2), self.about(seconds), **values)

    def daily(self, sql: str, at: float = 2 * HOUR, seconds: float = 5, **columns: Any) -> None:
        self.every(DAY, sql, at, seconds, **columns)

    def by_people(self, sql: str, per_day: int = 4, seconds: float = 2, **columns: Any) -> None:
        people = {
            "user_name": "ANN",
            "role_name": "REPORTER",
            "warehouse_name": "BI_WH",
            "warehouse_size": "Small",
        }
        for midnight in self.midnights():
            for _ in range(per_day):
                at = midnight + self.random.uniform(8 * HOUR, 18 * HOUR)
                self.add(sql, at, self.about(seconds), **{**people, **columns})

    def midnights(self) -> Iterable[int]:
        return range(0, self.days * DAY, DAY)

    def about(self, value: float) -> float:
        return value * self.random.uniform(0.85, 1.15)

    def csv(self) -> str:
        return to_csv(sorted(self.rows, key=lambda row: str(row["START_TIME"])))


def written(rows: int, growth: float = 0.002) -> dict[str, Callable[[int], int]]:
    """The figures of a build that writes about `rows` rows, and a little more each time."""

    def count(number: int) -> int:
        return round(rows * (1 + growth) ** number)

    return {"rows_produced": count, "rows_inserted": count, "bytes_written": lambda n: 60 * count(n)}
