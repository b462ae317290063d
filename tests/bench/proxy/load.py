"""One run of wrk against one server."""

import gzip
import subprocess
import time
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tests.bench.proxy import messages
from tests.bench.proxy.servers import Server

_CONNECTIONS = 32
_SECONDS_BETWEEN_REQUESTS = 0.01  # On one connection of a load in bursts.
_HANDSHAKE_SECONDS = 1
# Long enough for the log and the ledger to have written what the run left them.
_SETTLE_SECONDS = 0.5


@dataclass(frozen=True)
class Workload:
    name: str
    reply: str = "rows"
    distinct: bool = False
    compressed: bool = False


REPEATED = Workload("one text, cached")


@dataclass(frozen=True)
class Measured:
    requests: int
    per_second: float
    cpu_micros: float  # The server's, for each request.
    p50_micros: int
    p99_micros: int
    max_micros: int


class Arrivals(Enum):
    """How a paced load is spread over time."""

    RANDOM = "random"  # A Poisson process.
    BURSTS = "in bursts"  # Random, and left to wrk's timer, which releases a millisecond or two at once.


@dataclass(frozen=True)
class Pace:
    per_second: float
    arrivals: Arrivals = Arrivals.BURSTS


def run(server: Server, workload: Workload, seconds: int, pace: Pace | None = None) -> Measured:
    """Without a pace, as fast as the server answers on 32 connections."""
    if not pace:
        return _run_wrk(server, workload, seconds, _CONNECTIONS)
    in_bursts = pace.arrivals == Arrivals.BURSTS
    connections = round(pace.per_second * _SECONDS_BETWEEN_REQUESTS) if in_bursts else _CONNECTIONS
    # A proxy that has been idle must first open its connections to the origin.
    _run_wrk(server, workload, 1, connections)
    return _run_wrk(server, workload, seconds, connections, pace)


def _run_wrk(
    server: Server, workload: Workload, seconds: int, connections: int, pace: Pace | None = None
) -> Measured:
    body, headers = messages.request_body(), messages.request_headers(workload.reply)
    if workload.compressed:
        body, headers = gzip.compress(body), headers | {"Content-Encoding": "gzip"}
    body_file = server.folder / "request"
    body_file.write_bytes(body)

    quiet_seconds = _HANDSHAKE_SECONDS if pace else 0
    threads = connections if pace and pace.arrivals == Arrivals.RANDOM else 1
    start = time.time() + quiet_seconds
    command = ["wrk", f"--threads={threads}", f"--connections={connections}"]
    command += [f"--duration={quiet_seconds + seconds}s"]
    command += [f"--header={name}: {value}" for name, value in headers.items()]
    command += [f"--script={Path(__file__).with_name('requests.lua')}", f"https://127.0.0.1:{server.port}"]
    command += ["--", str(body_file), messages.SERIAL if workload.distinct else "-"]
    if pace:
        command += [pace.arrivals.name, str(start), str(connections / pace.per_second)]

    cpu_before = server.cpu_seconds()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    ended = time.time()
    time.sleep(_SETTLE_SECONDS)
    cpu_micros = (server.cpu_seconds() - cpu_before) * 1e6
    requests, failed, micros, p50, p99, longest = map(int, output.splitlines()[-1].split())
    if failed:
        raise RuntimeError(f"{failed} requests failed:\n{output}")
    rate = requests / (ended - start if pace else micros / 1e6)
    return Measured(requests, rate, cpu_micros / requests, p50, p99, longest)
