"""Runs one statement in a session, on DuckDB."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
from sqlglot import exp
from sqlglot.errors import SqlglotError

from tests.warehouse import binds, errors, translation
from tests.warehouse.accounts import Account, User
from tests.warehouse.commands import Commands
from tests.warehouse.memory import Memory
from tests.warehouse.messages import Json
from tests.warehouse.parsing import Statement
from tests.warehouse.query import Query
from tests.warehouse.results import Column, Result, StatementType
from tests.warehouse.session import Session
from tests.warehouse.stages import Stages

_DML: dict[type[exp.Expression], tuple[StatementType, str]] = {
    exp.Insert: (StatementType.INSERT, "number of rows inserted"),
    exp.Update: (StatementType.UPDATE, "number of rows updated"),
    exp.Delete: (StatementType.DELETE, "number of rows deleted"),
    exp.Merge: (StatementType.MERGE, "number of rows inserted"),  # DuckDB gives one count for all actions.
}
_DDL = (exp.Create, exp.Drop, exp.Alter, exp.TruncateTable, exp.Comment)


class Engine:
    def __init__(self, account: Account, folder: Path, earlier_result: Callable[[str], Result]) -> None:
        self._account = account
        self._earlier_result = earlier_result
        self._stages = Stages(folder / "stages")
        self._duckdb = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": str(folder / "spill"),
                "threads": 1,  # Keeps the order of rows, and sums of floats, the same from run to run.
            }
        )
        self._duckdb.execute("SET GLOBAL TimeZone = 'UTC'")
        self._duckdb.execute("CREATE MACRO nonzero(n) AS if(n = 0, error('Division by zero'), n)")
        self._memory = Memory(self._duckdb.cursor(), account, folder / "spill")

    def open_session(
        self, user: User, role: str | None, warehouse: str | None, database: str | None, schema: str | None
    ) -> Session:
        """A role that the user lacks is an error. Any other wish that cannot be met is left unset."""
        session = Session(user, self._duckdb.cursor(), user.roles[0])
        session.cursor.execute("PRAGMA enable_profiling = 'no_output'")
        commands = Commands(session, self._account, self._stages)
        if role:
            commands.use_role(role)
        wishes = [
            (commands.use_warehouse, warehouse or user.warehouse),
            (commands.use_database, database),
            (commands.use_schema, schema),
        ]
        for use, name in wishes:
            with contextlib.suppress(errors.SnowflakeError):
                if name:
                    use(name)
        return session

    def execute(self, query: Query, statement: Statement) -> Result:
        offsets: dict[str, int] = {}
        try:
            words = statement.words
            if statement.is_file_transfer and query.bindings:  # The stage may be a bind.
                words = words.replace("?", query.bindings["1"]["value"], 1)
            if command := Commands(query.session, self._account, self._stages).find(words):
                with query.session.lock:
                    return Result.status(StatementType.DDL) if query.describe_only else command()
            tree = translation.normalize(statement.parse())
            if not isinstance(tree, (exp.Query, exp.Values, *_DML, *_DDL)):
                raise statement.unexpected(None)
            offsets = translation.column_offsets(tree)
            return self._execute_tree(query, tree)
        except duckdb.Error as error:
            raise errors.from_duckdb(error, statement.source, offsets) from error
        except SqlglotError as error:
            raise errors.unsupported(str(error)) from error

    def _execute_tree(self, query: Query, tree: exp.Expression) -> Result:
        query.bind_count = len(binds.bind_names(tree))
        bindings = self._stages.bindings(query.bind_stage) if query.bind_stage else query.bindings
        tree = binds.bind(tree, bindings, query.describe_only)
        _require_warehouse(query, tree)
        translator = translation.Translator(query, self._earlier_result)
        with query.session.lock:
            sql = translator.to_duckdb(tree)
        if not query.describe_only and query.cancelled.wait(translator.seconds_to_wait):
            raise errors.cancelled()
        with query.session.lock, self._memory.of(query):
            if isinstance(tree, exp.Query | exp.Values):
                return _select(query, sql)
            return _write(query, tree, sql)


def _require_warehouse(query: Query, tree: exp.Expression) -> None:
    needs_compute = isinstance(tree, (exp.Query, *_DML)) and tree.find(exp.Table) and not query.describe_only
    if needs_compute and query.warehouse is None:
        message = "No active warehouse selected in the current session."
        raise errors.SnowflakeError("000606", "57P03", message)


def _select(query: Query, sql: str) -> Result:
    cursor = query.session.cursor
    relation = cursor.sql(sql)  # Compiles without running.
    columns = [Column.from_duckdb(n, str(t)) for n, t in zip(relation.columns, relation.types, strict=True)]
    with _measured(query):
        table: pa.Table = (relation.limit(0) if query.describe_only else relation).to_arrow_table()
    return Result(StatementType.SELECT, columns, table)


def _write(query: Query, tree: exp.Expression, sql: str) -> Result:
    session = query.session
    kind, heading = _DML.get(type(tree), (StatementType.DDL, "status"))
    if query.describe_only:
        session.cursor.execute(f"EXPLAIN {sql}")
        return Result.of(kind, [heading], [])
    if kind is StatementType.DDL:
        session.end_transaction("COMMIT")
    elif not session.parameters["AUTOCOMMIT"]:
        session.begin()
    with _measured(query):
        counts = session.cursor.execute(sql).fetchall()
    if isinstance(tree, exp.Drop) and tree.this.catalog == "temp":
        session.temporary = {name for name in session.temporary if name[2] != tree.this.name}
    return Result.status(kind) if kind is StatementType.DDL else Result.of(kind, [heading], counts)


@contextlib.contextmanager
def _measured(query: Query) -> Iterator[None]:
    query.on_duckdb = True
    start = time.perf_counter()
    try:
        if query.cancelled.is_set():
            raise errors.cancelled()
        yield
    finally:
        query.on_duckdb = False
    query.execution_seconds = time.perf_counter() - start
    profile = json.loads(query.session.cursor.get_profiling_information(format="json"))
    query.scanned_bytes = _scanned_bytes(profile)
    query.spilled_bytes = profile.get("system_peak_temp_dir_size", 0)


def _scanned_bytes(operator: Json) -> int:
    """The size in memory of what the table scans produced."""
    own = operator.get("result_set_size", 0) if operator.get("operator_type") == "TABLE_SCAN" else 0
    return int(own) + sum(_scanned_bytes(child) for child in operator.get("children", []))
