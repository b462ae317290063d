"""firn beside nginx: requests for a second of CPU, and the latency that each adds."""

from statistics import median

from tests.bench.proxy import load, messages, servers
from tests.bench.proxy.load import Workload
from tests.bench.proxy.servers import Server
from tests.harness import Firn

REPEATED = Workload("one text, cached")
WORKLOADS = [
    REPEATED,
    Workload("every text distinct", distinct=True),
    Workload("gzip both ways", reply="gzip", compressed=True),
    Workload("1 MB replies", reply="large"),
]


def print_head(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n|" + " --- |" * len(columns))


def compare_cost(nginx: Server, firn: Server, seconds: int, rounds: int) -> dict[Workload, float]:
    """Returns the most requests a second that firn served."""
    print(f"Requests of {len(messages.request_body()):,} bytes. Each figure is the median of {rounds} runs.")
    print_head("Load", "nginx, requests a CPU-second", "firn", "firn / nginx", "nginx, µs a request", "firn")
    peaks = {}
    for workload in WORKLOADS:
        load.run(firn, workload, 1)
        runs = [[load.run(server, workload, seconds) for server in (nginx, firn)] for _ in range(rounds)]
        theirs, ours = (median(pair[side].cpu_micros for pair in runs) for side in (0, 1))
        rates = f"{1e6 / theirs:,.0f} | {1e6 / ours:,.0f} | {theirs / ours:.2f}"
        print(f"| {workload.name} | {rates} | {theirs:.0f} | {ours:.0f} |", flush=True)
        peaks[workload] = median(pair[1].per_second for pair in runs)
    return peaks


def compare_latency(targets: dict[str, Server], per_second: float, seconds: int, rounds: int) -> None:
    """The first of `targets` is the origin itself, to whose latency the others add."""
    runs = [
        [load.run(server, REPEATED, seconds, per_second) for server in targets.values()]
        for _ in range(rounds)
    ]
    print(f"\nAiming at {per_second:,.0f} requests a second, half of the most that firn served.")
    print_head("Through", "Requests a second", "Added p50, µs", "Added p99, µs")
    for side, name in list(enumerate(targets))[1:]:
        rate = median(run[side].per_second for run in runs)
        p50 = median(run[side].p50_micros - run[0].p50_micros for run in runs)
        p99 = median(run[side].p99_micros - run[0].p99_micros for run in runs)
        print(f"| {name} | {rate:,.0f} | {p50:.0f} | {p99:.0f} |")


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


def measure(seconds: int, rounds: int) -> None:
    with servers.origin() as origin, servers.peer(origin) as nginx, servers.firn(origin) as (firn, running):
        peaks = compare_cost(nginx, firn, seconds, rounds)
        targets = {"origin": origin, "nginx": nginx, "firn": firn}
        compare_latency(targets, peaks[REPEATED] / 2, seconds, rounds)
        require_full_work(running)
