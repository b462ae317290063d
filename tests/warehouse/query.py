"""The record of one statement, from its arrival to its result."""

import threading
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from tests.warehouse.errors import SnowflakeError
from tests.warehouse.results import Result
from tests.warehouse.session import Session


@dataclass(eq=False)
class Query:
    sql: str
    session: Session = field(repr=False)
    request_id: str | None = None
    bindings: dict[str, Any] = field(default_factory=dict)
    bind_stage: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    describe_only: bool = False
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    result: Result | None = field(default=None, repr=False)
    error: SnowflakeError | None = None
    children: list["Query"] = field(default_factory=list)  # Of a multi-statement request.
    bind_count: int = 0
    polls_owed: int = 0  # How many more requests are told "still running", whatever the truth.
    on_duckdb: bool = False
    done: threading.Event = field(default_factory=threading.Event, repr=False)
    cancelled: threading.Event = field(default_factory=threading.Event, repr=False)

    started: float = field(default_factory=time.time)
    ended: float = 0.0
    execution_seconds: float = 0.0
    scanned_bytes: int = 0
    spilled_bytes: int = 0

    def __post_init__(self) -> None:
        # The session's context as it was when the statement arrived.
        self.user = self.session.user.name
        self.role = self.session.role
        self.warehouse = self.session.warehouse
        self.database = self.session.database
        self.schema = self.session.schema
        self.parameters = self.session.parameters | {k.upper(): v for k, v in self.parameters.items()}

    @property
    def ran(self) -> bool:
        """Whether it was executed to the end, rather than refused, cancelled or only described."""
        return self.result is not None and not self.describe_only

    def finish(self) -> None:
        self.ended = time.time()
        self.done.set()

    def cancel(self) -> None:
        self.cancelled.set()
        # DuckDB forgets an interrupt that comes just before it starts.
        while any(query.on_duckdb for query in [self, *self.children]):
            self.session.cursor.interrupt()
            self.done.wait(0.01)

    def await_outcome(self, seconds: float) -> bool:
        """Holds a request as Snowflake does. False means that the answer is "still running"."""
        if self.polls_owed > 0:
            self.polls_owed -= 1
            return False
        return self.done.wait(seconds)
