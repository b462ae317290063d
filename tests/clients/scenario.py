"""The one scenario that every driver runs, and what each step must give.

Each driver's program reads {"connection": ..., "steps": [...]} on its standard input, and writes one
outcome for each step: {"rows": [[text or null, ...], ...]} or {"error": text}.
"""

from dataclasses import dataclass, field
from typing import Any

from tests.harness import shop
from tests.warehouse import Request, Response, Warehouse
from tests.warehouse.faults import Answer


@dataclass(frozen=True)
class Step:
    name: str
    kind: str  # query, batch, async, multiple, cancel, or login (which reconnects with the key pair).
    sql: str = ""
    binds: list[Any] = field(default_factory=list)
    first_column: list[str] | None = None
    error: str | None = None
    rewritten: bool = False

    @property
    def marker(self) -> str:
        return f"step:{self.name};"

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "sql": f"{self.sql} /* {self.marker} */", "binds": self.binds}


LATEST = shop.LATEST_ORDERS
LATEST_IDS = ["4", "5", "7", "8"]
WITH_BINDS = """with unread as (select id from customers),
chosen as (select id, upper(note) as loud, ordered_at, updated_at from orders where status = ? and id > ?)
select id, ordered_at, updated_at, 'Café ☕' as "Label" from chosen order by id"""
ALL_ORDERS = "select id, note from (select id, note, amount * 2 as unread from orders) order by id"
# The rewrite moves the unknown column to another line.
NO_SUCH_COLUMN = LATEST.replace("from orders", "from orders where nope = 1")

STEPS = [
    Step("plain", "query", LATEST, first_column=LATEST_IDS, rewritten=True),
    Step("binds", "query", WITH_BINDS, ["paid", 1], first_column=["2", "4", "6"], rewritten=True),
    Step("chunks", "query", ALL_ORDERS, first_column=list("12345678"), rewritten=True),
    Step("polled", "query", LATEST, first_column=LATEST_IDS, rewritten=True),
    Step("async", "async", LATEST, first_column=LATEST_IDS, rewritten=True),
    Step("renewal", "query", LATEST, first_column=LATEST_IDS, rewritten=True),
    Step("retried", "query", LATEST, first_column=LATEST_IDS, rewritten=True),
    Step("fallback", "query", LATEST.replace("by id", "by 1"), first_column=LATEST_IDS),
    Step("error", "query", NO_SUCH_COLUMN, error="error line 5 at position 22"),
    Step("create", "query", "create temporary table picked (id int, customer_id int, amount number(10, 2))"),
    Step("batch", "batch", "insert into picked (id, customer_id) values (?, ?)", [[20, 1], [21, 2]]),
    Step("write", "query", f"insert into picked {LATEST}", rewritten=True),
    Step("written", "query", "select id from picked order by id", first_column=[*LATEST_IDS, "20", "21"]),
    Step("multiple", "multiple", "select 1; select 2", first_column=["1", "2"]),
    # The program starts this, runs AWAIT_CANCELLABLE on the same connection, and then cancels.
    Step("cancel", "cancel", LATEST, error="cancel"),
    Step("key-pair", "login"),
    Step("after-login", "query", LATEST, first_column=LATEST_IDS, rewritten=True),
]
AWAIT_CANCELLABLE = "select 'it is running'"


def arrange(warehouse: Warehouse) -> None:
    """Makes the stand-in do what the steps' names say."""
    faults = warehouse.faults
    faults.clear()
    warehouse.clear_record()
    warehouse.settings.chunk_rows = 6
    faults.answer_on_poll("step:(polled|fallback);")
    faults.refuse_to_compile("qualify.*step:fallback;")
    faults.status(503, sql="step:retried;")
    gate = faults.hold("step:cancel;")

    def expire_first(request: Request, answer: Answer) -> Response:
        warehouse.tokens.expire_all()
        return answer(request)

    def once_running(request: Request, answer: Answer) -> Response:
        gate.wait_until_reached()
        return answer(request)

    faults.intercept(expire_first, sql="step:renewal;")
    faults.intercept(once_running, sql=AWAIT_CANCELLABLE)
