"""What each kind of ledger adds to a statement, for one client that waits for each answer."""

import itertools
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from statistics import quantiles

from tests.bench.proxy import messages, servers
from tests.bench.proxy.servers import Server
from tests.bench.proxy.tables import print_head
from tests.harness import RawClient
from tests.harness.postgres import Postgres

_STATEMENTS = 2_000
_WARM_UP = 100
_PAUSE_SECONDS = 0.002


def _percentiles(stops: Sequence[Server], numbered: bool = True) -> tuple[float, float]:
    """The p50 and p99 in µs, of a session whose statements go to each of `stops` in turn."""
    times = []
    with ExitStack() as opened:
        clients = itertools.cycle([opened.enter_context(RawClient(stop)) for stop in stops])
        for number in range(1, _WARM_UP + _STATEMENTS + 1):
            body = {"sqlText": messages.QUERY} | ({"sequenceId": number} if numbered else {})
            target = f"/queries/v1/query-request?requestId={time.time_ns()}"
            time.sleep(_PAUSE_SECONDS)
            started = time.perf_counter()
            reply = next(clients).request("POST", target, body, messages.request_headers("rows"))
            times.append((time.perf_counter() - started) * 1e6)
            assert reply.status == 200
    percentiles = quantiles(times[_WARM_UP:], n=100)
    return percentiles[49], percentiles[98]


def _through_firn(
    origin: Server, flags: Mapping[str, object], replicas: int = 1, numbered: bool = True
) -> tuple[float, float]:
    with ExitStack() as running:
        firns = [running.enter_context(servers.firn(origin, flags=flags)) for _ in range(replicas)]
        figures = _percentiles([server for server, _ in firns], numbered)
        rewritten = sum(servers.metric(firn, "firn_statements_total", "rewritten") for _, firn in firns)
    if rewritten < _STATEMENTS:
        raise RuntimeError(f"only {rewritten} statements were rewritten")
    return figures


def _print_row(name: str, figures: tuple[float, float]) -> None:
    print(f"| {name} | {figures[0]:.0f} | {figures[1]:.0f} |", flush=True)


def measure() -> None:
    print_head("One client's round trip", "p50, µs", "p99")
    with servers.origin() as origin, servers.peer(origin) as nginx, Postgres() as postgres:

        def shared() -> dict[str, object]:
            return {"--state": postgres.url(postgres.new_database())}

        _print_row("direct", _percentiles([origin]))
        _print_row("nginx", _percentiles([nginx]))
        _print_row("firn on SQLite", _through_firn(origin, {}))
        _print_row("firn on PostgreSQL", _through_firn(origin, shared()))
        _print_row("the same, without numbers, as from Node", _through_firn(origin, shared(), numbered=False))
        _print_row("two replicas in turn", _through_firn(origin, shared(), replicas=2))
