"""Gives a statement the memory of its warehouse's size, so that DuckDB really spills on a small one."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

import duckdb

from tests.warehouse.accounts import Account
from tests.warehouse.query import Query


class Memory:
    def __init__(self, cursor: duckdb.DuckDBPyConnection, account: Account, spill_folder: Path) -> None:
        self._cursor = cursor
        self._account = account
        self._spill_folder = spill_folder
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def of(self, query: Query) -> Iterator[None]:
        with self._limit(query):
            before = self._last_spill()
            yield
            if self._account.xsmall_memory is None or self._last_spill() == before:
                query.spilled_bytes = 0  # DuckDB's peak includes the files of earlier statements.

    @contextlib.contextmanager
    def _limit(self, query: Query) -> Iterator[None]:
        """DuckDB has one limit for all its connections, so statements with a limit take turns."""
        warehouse = self._account.warehouses.get(query.warehouse or "")
        if warehouse is None or self._account.xsmall_memory is None:
            yield
            return
        with self._lock:
            self._cursor.execute(
                f"SET memory_limit = '{warehouse.memory(self._account.xsmall_memory)} bytes'"
            )
            try:
                yield
            finally:
                self._cursor.execute("RESET memory_limit")

    def _last_spill(self) -> int:
        """When DuckDB last made or removed a temporary file."""
        return self._spill_folder.stat().st_mtime_ns if self._spill_folder.exists() else 0
