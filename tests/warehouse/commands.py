"""Statements that act on the session or the account, and so never reach DuckDB as they are."""

import re
from collections.abc import Callable
from typing import Any

from tests.warehouse import catalog, errors
from tests.warehouse.accounts import Account
from tests.warehouse.parsing import DOTTED_NAME, name_parts, quoted
from tests.warehouse.results import Result, StatementType
from tests.warehouse.session import DEFAULT_PARAMETERS, UNREPORTED_PARAMETERS, Session
from tests.warehouse.stages import Stages

_OBJECT = rf"(?:IDENTIFIER ?\( ?')?({DOTTED_NAME})(?:' ?\))?"
_FILE = r"'?file://([^\s']+)'?"
_STAGE = r"'?(@[^\s']+)'?"
_SCOPE = rf"(?: LIKE '([^']*)')?(?: IN(?: (ACCOUNT|DATABASE|SCHEMA|SESSION)\b)?(?: ({DOTTED_NAME}))?)?.*"


class Commands:
    def __init__(self, session: Session, account: Account, stages: Stages) -> None:
        self._session = session
        self._account = account
        self._stages = stages

    def find(self, words: str) -> Callable[[], Result] | None:
        """The action for a statement, if it is one of these."""
        forms: list[tuple[str, Callable[..., Result]]] = [
            (r"USE SECONDARY ROLES .*", lambda: Result.status(StatementType.USE)),
            (rf"USE ROLE {_OBJECT}", self.use_role),
            (rf"USE WAREHOUSE {_OBJECT}", self.use_warehouse),
            (rf"USE (?:SCHEMA |(?=\S+\.)){_OBJECT}", self.use_schema),
            (rf"USE (?:DATABASE )?{_OBJECT}", self.use_database),
            (r"ALTER SESSION SET (.*)", self._set),
            (r"ALTER SESSION UNSET (.*)", self._unset),
            (r"(?:BEGIN|START)(?: WORK| TRANSACTION)?(?: NAME \w+)?", self._begin),
            (r"(COMMIT|ROLLBACK)(?: WORK)?", self._end_transaction),
            (rf"CREATE (OR REPLACE )?DATABASE (IF NOT EXISTS )?{_OBJECT}", self._create_database),
            (rf"CREATE SCHEMA (IF NOT EXISTS )?{_OBJECT}", self._create_schema),
            (rf"CREATE (?:\w+ )*?STAGE (?:IF NOT EXISTS )?{_OBJECT}.*", self._create_stage),
            (rf"PUT\s+{_FILE}\s+{_STAGE}(.*)", self._stages.put),
            (rf"GET\s+{_STAGE}\s+{_FILE}.*", self._stages.get),
            (rf"(?:LIST|LS) {_STAGE}", self._stages.listing),
            (rf"DESC(?:RIBE)? (?:TABLE|VIEW) {_OBJECT}.*", self._describe),
            (rf"SHOW (?:TERSE )?((?:USER |PRIMARY |IMPORTED |UNIQUE )?\w+){_SCOPE}", self._show),
        ]
        for pattern, action in forms:
            if found := re.fullmatch(pattern, words, re.IGNORECASE | re.DOTALL):
                return lambda: action(*found.groups())
        return None

    def use_role(self, name: str) -> Result:
        role = name_parts(name)[-1]
        if not self._session.user.has_role(role):
            message = (
                f"SQL access control error:\nRequested role '{role}' is not assigned to the executing user."
            )
            raise errors.SnowflakeError("003013", "42501", message)
        self._session.role = role
        return Result.status(StatementType.USE)

    def use_warehouse(self, name: str) -> Result:
        warehouse = name_parts(name)[-1]
        if not self._account.may_use_warehouse(self._session.role, warehouse):
            raise errors.cannot_use()
        self._session.warehouse = warehouse
        return Result.status(StatementType.USE_WAREHOUSE)

    def use_database(self, name: str) -> Result:
        self._enter(name_parts(name)[-1], "PUBLIC")
        return Result.status(StatementType.USE_DATABASE)

    def use_schema(self, name: str) -> Result:
        self._enter(*[self._session.database or "", *name_parts(name)][-2:])
        return Result.status(StatementType.USE_SCHEMA)

    def _enter(self, database: str, schema: str) -> None:
        if schema not in catalog.schemas(self._session, database):
            raise errors.cannot_use()
        self._session.cursor.execute(f"USE {quoted(database, schema)}")
        self._session.database, self._session.schema = database, schema

    def _set(self, assignments: str) -> Result:
        pairs = re.findall(r"(\w+) ?= ?(?:'((?:[^'\\]|''|\\.)*)'|([^\s,]+))", assignments)
        self._session.set_parameters({name: bare or text.replace("''", "'") for name, text, bare in pairs})
        return Result.status(StatementType.ALTER_SESSION)

    def _unset(self, names: str) -> Result:
        for name in name_parts(names):
            self._session.parameters.pop(name, None)
        self._session.parameters = DEFAULT_PARAMETERS | UNREPORTED_PARAMETERS | self._session.parameters
        return Result.status(StatementType.ALTER_SESSION)

    def _begin(self) -> Result:
        self._session.begin()
        return Result.status(StatementType.TRANSACTION)

    def _end_transaction(self, verb: str) -> Result:
        self._session.end_transaction(verb)
        return Result.status(StatementType.TRANSACTION)

    def _create_database(self, or_replace: str | None, if_missing: str | None, name: str) -> Result:
        database = name_parts(name)[-1]
        cursor = self._session.cursor
        self._session.end_transaction("COMMIT")
        if or_replace:
            cursor.execute(f"USE memory; DETACH DATABASE IF EXISTS {quoted(database)}")
        cursor.execute(f"ATTACH {if_missing or ''} ':memory:' AS {quoted(database)}")
        cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {quoted(database, 'PUBLIC')}")
        self._enter(database, "PUBLIC")
        return Result.status(StatementType.DDL, f"Database {database} successfully created.")

    def _create_schema(self, if_missing: str | None, name: str) -> Result:
        """As in Snowflake, the new schema becomes the current one."""
        database, schema, _ = self._session.full_name(*name_parts(name), "")
        self._session.end_transaction("COMMIT")
        self._session.cursor.execute(f"CREATE SCHEMA {if_missing or ''} {quoted(database, schema)}")
        self._enter(database, schema)
        return Result.status(StatementType.DDL, f"Schema {schema} successfully created.")

    def _create_stage(self, name: str) -> Result:
        self._stages.create(name)
        return Result.status(StatementType.DDL, f"Stage area {name_parts(name)[-1]} successfully created.")

    def _describe(self, name: str) -> Result:
        return catalog.describe(self._session, self._session.full_name(*name_parts(name)))

    def _show(self, what: str, like: str | None, scope: str | None, place: str | None) -> Result:
        header, rows = self._listing(what.upper(), (scope or "").upper(), name_parts(place or ""))
        if like is not None:
            pattern = re.escape(like).replace("%", ".*").replace("_", ".")
            key = header.index("name") if "name" in header else 0
            rows = [row for row in rows if re.fullmatch(pattern, row[key], re.IGNORECASE)]
        return Result.of(StatementType.SHOW, header, rows)

    def _listing(self, what: str, scope: str, place: list[str]) -> tuple[list[str], list[tuple[Any, ...]]]:
        session = self._session
        header = ["created_on", "name", "kind", "database_name", "schema_name"]
        match what:
            case "PARAMETERS":
                values = {
                    k: str(v).lower() if isinstance(v, bool) else v for k, v in session.parameters.items()
                }
                return ["key", "value"], [(key, str(value)) for key, value in sorted(values.items())]
            case "WAREHOUSES":
                usable = [
                    w for w in self._account.warehouses if self._account.may_use_warehouse(session.role, w)
                ]
                return ["name", "size"], [(name, self._account.warehouses[name].size) for name in usable]
            case "DATABASES":
                return header, [(None, name, "STANDARD", None, None) for name in catalog.databases(session)]
            case "SCHEMAS":
                database = place[0] if place else session.database or ""
                return header, [(None, n, None, database, None) for n in catalog.schemas(session, database)]
            case "OBJECTS" | "TABLES" | "VIEWS":
                rows = [
                    (None, name, kind, database, schema, "N", "N")
                    for database, schema, name, kind in self._relations(scope, place)
                    if what in ("OBJECTS", kind + "S")
                ]
                return [*header, "is_dynamic", "is_iceberg"], rows
            case "USER FUNCTIONS" | "PRIMARY KEYS" | "IMPORTED KEYS" | "UNIQUE KEYS":
                return ["created_on", "name", "schema_name", "catalog_name", "is_builtin"], []
        raise errors.unsupported(f"SHOW {what}")

    def _relations(self, scope: str, place: list[str]) -> list[tuple[Any, ...]]:
        if scope == "DATABASE":
            database, schema = place[0] if place else self._session.database or "", None
        else:
            database, schema, _ = self._session.full_name(*place, "")
            if schema not in catalog.schemas(self._session, database):
                raise errors.cannot_use()
        return [
            (database, *row) for row in catalog.relations(self._session, database) if schema in (None, row[0])
        ]
