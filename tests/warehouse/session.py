"""A logged-in client's state, and the tokens that stand for it."""

import secrets
import threading
from dataclasses import dataclass, field
from typing import Any

import duckdb

from tests.warehouse.accounts import User
from tests.warehouse.errors import refusal

DEFAULT_PARAMETERS: dict[str, Any] = {
    "AUTOCOMMIT": True,
    "BINARY_OUTPUT_FORMAT": "HEX",
    "CLIENT_MEMORY_LIMIT": 1536,
    "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False,
    "CLIENT_PREFETCH_THREADS": 2,
    "CLIENT_RESULT_CHUNK_SIZE": 160,
    "CLIENT_SESSION_KEEP_ALIVE": False,
    "CLIENT_STAGE_ARRAY_BINDING_THRESHOLD": 65280,
    "CLIENT_TELEMETRY_ENABLED": False,
    "CLIENT_TIMESTAMP_TYPE_MAPPING": "TIMESTAMP_LTZ",
    "DATE_OUTPUT_FORMAT": "YYYY-MM-DD",
    "TIME_OUTPUT_FORMAT": "HH24:MI:SS",
    "TIMESTAMP_LTZ_OUTPUT_FORMAT": "",
    "TIMESTAMP_NTZ_OUTPUT_FORMAT": "YYYY-MM-DD HH24:MI:SS.FF3",
    "TIMESTAMP_OUTPUT_FORMAT": "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM",
    "TIMESTAMP_TZ_OUTPUT_FORMAT": "",
    "TIMEZONE": "UTC",
}
# SHOW PARAMETERS lists these too, but replies are not known to carry them.
UNREPORTED_PARAMETERS: dict[str, Any] = {
    "MULTI_STATEMENT_COUNT": 1,
    "QUERY_TAG": "",
    "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
    "USE_CACHED_RESULT": True,
}

FullName = tuple[str, str, str]


@dataclass
class Session:
    user: User
    cursor: duckdb.DuckDBPyConnection
    role: str
    warehouse: str | None = None
    database: str | None = None
    schema: str | None = None
    driver: str = ""
    id: int = field(default_factory=lambda: secrets.randbits(52))
    parameters: dict[str, Any] = field(default_factory=lambda: DEFAULT_PARAMETERS | UNREPORTED_PARAMETERS)
    query_ids: list[str] = field(default_factory=list)
    temporary: set[FullName] = field(default_factory=set)
    in_transaction: bool = False
    transactions: int = 0
    closed: bool = False
    lock: threading.RLock = field(default_factory=threading.RLock)  # DuckDB runs one statement to a cursor.

    def full_name(self, *parts: str) -> FullName:
        """Completes a name of one, two or three parts from the current database and schema."""
        current = (self.database or "", self.schema or "")
        database, schema, name = *current[: 3 - len(parts)], *parts
        return database, schema, name

    def set_parameters(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            self.parameters[name.upper()] = _typed(name.upper(), value)

    def reported_parameters(self) -> list[dict[str, Any]]:
        names = [name for name in self.parameters if name not in UNREPORTED_PARAMETERS]
        return [{"name": name, "value": self.parameters[name]} for name in names]

    def begin(self) -> None:
        if not self.in_transaction:
            self.cursor.execute("BEGIN")
            self.in_transaction = True
            self.transactions += 1

    def transaction_id(self) -> str | None:
        return f"{self.id}-{self.transactions}" if self.in_transaction else None

    def end_transaction(self, verb: str) -> None:
        if self.in_transaction:
            self.in_transaction = False
            self.cursor.execute(verb)

    def close(self) -> None:
        self.closed = True
        if self.lock.acquire(blocking=False):  # Otherwise an async query is still running.
            self.end_transaction("ROLLBACK")
            self.lock.release()


def _typed(name: str, value: Any) -> Any:
    """Drivers send values as text or as JSON types, but expect to get JSON types back."""
    if not isinstance(value, str) or name == "QUERY_TAG":
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    return int(value) if value.isdecimal() else value


class Tokens:
    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._masters: dict[str, Session] = {}
        self._expired: set[str] = set()

    def issue(self, session: Session) -> tuple[str, str]:
        """Returns a new session token and master token."""
        token, master = (f"ver:1-hint:{kind}-{secrets.token_urlsafe(48)}" for kind in ("session", "master"))
        self._sessions[token] = session
        self._masters[master] = session
        return token, master

    def session(self, token: str) -> Session:
        session = self._sessions.get(token)
        if session is None:
            raise refusal("390104", "User must login again to access the service.")
        if session.closed:
            raise refusal("390111", "Session no longer exists. New login required to access the service.")
        if token in self._expired:
            raise refusal("390112", "Your session has expired. Please login again.")
        return session

    def renew(self, master: str, old_token: str) -> Session:
        session = self._masters.get(master)
        if session is None or session.closed or self._sessions.get(old_token) is not session:
            raise refusal("390115", "Master token is invalid. New login required to access the service.")
        self._expired.add(old_token)
        return session

    def expire_all(self) -> None:
        self._expired.update(self._sessions.copy())

    def issued(self) -> list[str]:
        return [*self._sessions, *self._masters]
