"""firn beside nginx: requests for a second of CPU, and the latency that each adds."""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from tests.bench.proxy import latency, load, messages, servers
from tests.bench.proxy.load import REPEATED, Workload
from tests.bench.proxy.servers import Server
from tests.bench.proxy.tables import print_head
from tests.harness import Firn

WORKLOADS = [
    REPEATED,
    Workload("every text distinct", distinct=True),
    Workload("gzip both ways", reply="gzip", compressed=True),
    Workload("1 MB replies", reply="large"),
]


def compare_cost(nginx: Server, firn: Server, seconds: int, rounds: int) -> None:
    print(f"Requests of {len(messages.request_body()):,} bytes. Each figure is the median of {rounds} runs.")
    print_head("Load", "nginx, requests a CPU-second", "firn", "firn / nginx", "nginx, µs a request", "firn")
    for workload in WORKLOADS:
        load.run(firn, workload, 1)
        runs = [[load.run(server, workload, seconds) for server in (nginx, firn)] for _ in range(rounds)]
        theirs, ours = (median(pair[side].cpu_micros for pair in runs) for side in (0, 1))
        rates = f"{1e6 / theirs:,.0f} | {1e6 / ours:,.0f} | {theirs / ours:.2f}"
        print(f"| {workload.name} | {rates} | {theirs:.0f} | {ours:.0f} |", flush=True)


def require_full_work(running: Firn) -> None:
    """A figure is worth nothing if firn reached it by skipping rewrites or dropping records."""
    skipped = {
        "statements were not rewritten": servers.metric(running, "firn_statements_total", "forwarded"),
        "log lines were dropped": servers.metric(running, "firn_log_losses_total"),
        "ledger records were dropped": servers.metric(running, "firn_ledger_dropped_total"),
    }
    for what, count in skipped.items():
        if count:
            raise RuntimeError(f"{count} {what}")


@contextmanager
def _fresh_servers() -> Iterator[tuple[Server, Server, Server]]:
    """The origin, nginx and firn. No measurement inherits the ledger that another has filled."""
    with servers.origin() as origin, servers.peer(origin) as nginx, servers.firn(origin) as (firn, running):
        yield origin, nginx, firn
        require_full_work(running)


def measure(seconds: int, rounds: int) -> None:
    with _fresh_servers() as (_, nginx, firn):
        compare_cost(nginx, firn, seconds, rounds)
    latency.print_heading()
    for setup in latency.SETUPS:
        with _fresh_servers() as (origin, nginx, firn):
            latency.compare(origin, {"nginx": nginx, "firn": firn}, firn, setup, seconds, rounds)
            # Whether this machine lets even nginx meet the aim, on the terms that firn is held to.
            latency.compare(origin, {"nginx at its own half": nginx}, nginx, setup, seconds, rounds)
