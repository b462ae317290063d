"""The servers under load, all on loopback: nginx playing Snowflake, nginx as the peer, and firn."""

import gzip
import re
import resource
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.bench.proxy import messages
from tests.harness import Certificates, Firn, RawClient, make_certificates, wait_for
from tests.harness.firn import is_listening

_HERE = Path(__file__).parent
_LARGE_REPLY_ROWS = 17_000


@dataclass
class Server:
    pid: int
    port: int
    folder: Path
    certificates: Certificates
    host: str = "localhost"

    def __post_init__(self) -> None:
        self.url = f"https://{self.host}:{self.port}"
        self.ca_file = self.certificates.ca

    def cpu_seconds(self) -> float:
        """User and system time of all its threads."""
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self.pid}/statm").read_text().split()[1]
        return int(pages) * resource.getpagesize()


def allow_many_connections() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="firn-bench-") as name:
        yield Path(name)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return int(holder.getsockname()[1])


@contextmanager
def _nginx(template: str, folder: Path, tls: Certificates, values: Mapping[str, object]) -> Iterator[Server]:
    port = _free_port()
    known = {"FOLDER": folder, "PORT": port, "CA": tls.ca, "CERT": tls.cert, "KEY": tls.key, **values}
    for source, target in [("nginx.conf", "nginx.conf"), (template, "server.conf")]:
        text = (_HERE / source).read_text()
        (folder / target).write_text(re.sub(r"@(\w+)@", lambda name: str(known[name[1]]), text))
    command = ["/usr/sbin/nginx", "-e", "stderr", "-c", str(folder / "nginx.conf")]
    with subprocess.Popen(command) as process:
        try:
            wait_for(lambda: is_listening(port), "nginx to start", timeout=10)
            yield Server(process.pid, port, folder, tls)
        finally:
            process.kill()


@contextmanager
def origin(log_arrivals: bool = False) -> Iterator[Server]:
    """With `log_arrivals`, arrivals.log in its folder has a line for each request."""
    with _scratch_folder() as folder:
        (folder / "large.json").write_text(messages.rows_reply("large", _LARGE_REPLY_ROWS))
        (folder / "rows.json.gz").write_bytes(gzip.compress(messages.rows_reply("gzip").encode()))
        values = {
            "ARRIVALS": f"{folder}/arrivals.log arrivals" if log_arrivals else "off",
            "LOGIN": messages.login_reply(messages.TOKEN + "$arg_roleName"),  # A session for each role.
            "ROWS": messages.rows_reply("$request_id"),
            "POLLED": messages.rows_reply("$polled"),
            "RUNNING": messages.running_reply("$request_id"),
            "REFUSED": messages.refused_reply("$request_id"),
        }
        with _nginx("origin.conf", folder, make_certificates(folder / "tls"), values) as server:
            yield server


@contextmanager
def peer(upstream: Server) -> Iterator[Server]:
    values = {"ORIGIN_PORT": upstream.port}
    with _scratch_folder() as folder, _nginx("peer.conf", folder, upstream.certificates, values) as server:
        yield server


@contextmanager
def firn(
    upstream: Server, patient: bool = False, flags: Mapping[str, object] | None = None
) -> Iterator[tuple[Server, Firn]]:
    """With one I/O thread, every rule enforced, the log and the ledger on, and the load's session open.

    A `patient` one waits for the rewriter and the ledger however busy the machine is.
    """
    usual_waits = {"--rewrite-budget-ms": None, "--ledger-wait-ms": None}
    flags = {"--threads": 1, **({} if patient else usual_waits), **(flags or {})}
    tls = upstream.certificates
    with _scratch_folder() as folder, Firn(upstream, folder, certificates=tls, flags=flags) as running:
        with RawClient(running) as client:
            client.login()
        assert running.process
        yield Server(running.process.pid, running.port, folder, tls), running


def metric(running: Firn, name: str, *labels: str) -> int:
    """The sum of the series that have all of `labels`."""
    series = [line for line in running.admin("/metrics").splitlines() if re.match(rf"{name}\b", line)]
    if not series:
        raise LookupError(f"firn has no metric {name}")
    return sum(int(float(line.split()[-1])) for line in series if all(label in line for label in labels))
