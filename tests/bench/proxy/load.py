"""One run of wrk against one server."""

import gzip
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from tests.bench.proxy import messages
from tests.bench.proxy.servers import Server

_PAUSE_MS = 10
_HANDSHAKE_SECONDS = 2
# Long enough for the log and the ledger to have written what the run left them.
_SETTLE_SECONDS = 0.5


@dataclass(frozen=True)
class Workload:
    name: str
    reply: str = "rows"
    distinct: bool = False
    compressed: bool = False


@dataclass(frozen=True)
class Measured:
    requests: int
    per_second: float
    cpu_micros: float  # The server's, for each request.
    p50_micros: int
    p99_micros: int
    max_micros: int


def run(server: Server, workload: Workload, seconds: int, per_second: float | None = None) -> Measured:
    """As fast as the server answers on 32 connections, or else at about `per_second`."""
    body, headers = messages.request_body(), messages.request_headers(workload.reply)
    if workload.compressed:
        body, headers = gzip.compress(body), headers | {"Content-Encoding": "gzip"}
    body_file = server.folder / "request"
    body_file.write_bytes(body)

    connections = round(per_second * _PAUSE_MS / 1000) if per_second else 32
    quiet_seconds = _HANDSHAKE_SECONDS if per_second else 0
    command = ["wrk", "--threads=1", f"--connections={connections}", f"--duration={quiet_seconds + seconds}s"]
    command += [f"--header={name}: {value}" for name, value in headers.items()]
    command += [
        f"--script={Path(__file__).with_name('requests.lua')}",
        f"https://127.0.0.1:{server.port}",
        "--",
    ]
    command += [
        str(body_file),
        messages.SERIAL if workload.distinct else "-",
        str(_PAUSE_MS if per_second else 0),
        str(connections),
        str(quiet_seconds * 1000),
    ]

    cpu_before = server.cpu_seconds()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    time.sleep(_SETTLE_SECONDS)
    cpu_micros = (server.cpu_seconds() - cpu_before) * 1e6
    requests, failed, micros, p50, p99, longest = map(int, output.splitlines()[-1].split())
    if failed:
        raise RuntimeError(f"{failed} requests failed:\n{output}")
    rate = requests / (micros / 1e6 - quiet_seconds)
    return Measured(requests, rate, cpu_micros / requests, p50, p99, longest)
