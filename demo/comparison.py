"""Runs a statement on a direct connection and through firn, and gathers what happened."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from demo.workload import HERE, Statement
from tests.harness import Endpoint, Firn, connect
from tests.warehouse import Warehouse


@dataclass
class Answer:
    columns: list[str]
    rows: list[Any]
    query_id: str | None


@dataclass
class Comparison:
    statement: Statement
    direct: Answer
    proxied: Answer
    sent: str  # The text that the warehouse ran for firn, from the warehouse's own record.
    ran_on: str | None  # From the same record.
    log: dict[str, Any]

    @property
    def same(self) -> bool:
        collect = list if self.statement.ordered else Counter
        same_rows = collect(self.direct.rows) == collect(self.proxied.rows)
        return same_rows and self.direct.columns == self.proxied.columns

    @property
    def rules_applied(self) -> list[str]:
        return list(self.log["rules"]) if self.sent != self.statement.sql else []


def compare(statement: Statement, warehouse: Warehouse, firn: Firn) -> Comparison:
    direct = _ask(warehouse, statement, warehouse)
    proxied = _ask(firn, statement, warehouse)
    ran = next(query for query in warehouse.executed() if query.id == proxied.query_id)
    return Comparison(statement, direct, proxied, ran.sql, ran.warehouse, firn.statement(proxied.query_id))


def _ask(endpoint: Endpoint, statement: Statement, warehouse: Warehouse) -> Answer:
    if statement.writes:
        warehouse.run((HERE / "marts.sql").read_text())
    with connect(endpoint, statement.user) as connection:
        cursor = connection.cursor()
        cursor.execute(statement.sql)
        query_id = cursor.sfqid
        if statement.writes:
            cursor.execute(f"select * from {statement.writes}")
        return Answer([column.name for column in cursor.description], list(cursor.fetchall()), query_id)
