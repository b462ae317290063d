"""Runs the firn binary: `build/firn`, or the one that FIRN_BINARY names."""

import json
import os
import signal
import socket
import subprocess
import urllib.request
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from tests.harness.trust import trust
from tests.harness.waiting import PATIENCE_SECONDS, wait_for

ROOT = Path(__file__).resolve().parents[2]
ENFORCE_EVERYTHING = {"default": "team: everyone\nmode: enforce\nwrites: true\n"}

LogLine = dict[str, Any]


class Upstream(Protocol):
    """The stand-in, or whatever else plays Snowflake."""

    url: str
    ca_file: Path


def firn_binary() -> Path:
    binary = Path(os.environ.get("FIRN_BINARY", ROOT / "build" / "firn")).resolve()
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} is missing: run `make build`, or set FIRN_BINARY")
    return binary


def run_firn(*arguments: object, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
    command = [str(part) for part in (firn_binary(), *arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    if check and done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return done


@dataclass(frozen=True)
class Certificates:
    ca: Path
    cert: Path
    key: Path


def make_certificates(folder: Path, host: str = "localhost") -> Certificates:
    run_firn("certs", "--out", folder, "--host", host)
    return Certificates(folder / "ca.pem", folder / "server.pem", folder / "server.key")


def reserve_port() -> socket.socket:
    """Bound but not listening: a server with SO_REUSEADDR can take the port, and nothing else is given it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Firn:
    """One `firn serve` in front of a stand-in. Its ports, state and log outlast a restart.

    `policies` maps file names, without .yaml, to their text. `flags` adds to the usual flags or replaces
    them: a list repeats a flag, True gives it no value, and None leaves it out.
    """

    host = "localhost"

    def __init__(
        self,
        upstream: Upstream,
        folder: Path,
        policies: Mapping[str, str] = ENFORCE_EVERYTHING,
        *,
        certificates: Certificates | None = None,
        flags: Mapping[str, object] | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.policies, self.state = folder / "policies", folder / "state"
        self.log_file, self.output_file = folder / "firn.log", folder / "firn.out"
        for directory in (self.policies, self.state):
            directory.mkdir(parents=True, exist_ok=True)
        for name, text in policies.items():
            self.write_policy(name, text)
        self.certificates = certificates or make_certificates(folder / "certs")
        self.ca_file = self.certificates.ca
        trust(self.ca_file, upstream.ca_file)

        self._reserved = [reserve_port(), reserve_port()]
        self.port, self.admin_port = (int(holder.getsockname()[1]) for holder in self._reserved)
        self.url = f"https://{self.host}:{self.port}"
        self.environment = dict(environment or {})
        self.flags: dict[str, object] = {
            "--listen": f"127.0.0.1:{self.port}",
            "--admin": f"127.0.0.1:{self.admin_port}",
            "--upstream": upstream.url,
            "--upstream-ca": upstream.ca_file,
            "--cert": self.certificates.cert,
            "--key": self.certificates.key,
            "--policies": self.policies,
            "--state": self.state,
            "--log": self.log_file,
            # On a busy machine the usual limits could pass, and firn would rightly leave a statement alone.
            "--rewrite-budget-ms": 60_000,
            "--ledger-wait-ms": 60_000,
            **(flags or {}),
        }
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        """Fails if firn crashed or did not exit cleanly, which is also how a sanitizer reports."""
        status = self.stop() if self.process else 0
        for holder in self._reserved:
            holder.close()
        if status != 0:
            raise RuntimeError(f"firn exited with {status}:\n{self.output()}")

    def start(self) -> Self:
        command = [str(firn_binary()), "serve", *_arguments(self.flags)]
        with self.output_file.open("ab") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=output, env={**os.environ, **self.environment}
            )
        wait_for(self._is_ready, "firn to start")
        return self

    def stop(self) -> int:
        """Sends SIGTERM and returns the exit status."""
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self) -> None:
        if self.process:
            self.signal(signal.SIGKILL)
            self.wait()

    def restart(self) -> None:
        """Stops cleanly, if still running, and starts again."""
        if self.process:
            self.stop()
        self.start()

    def signal(self, number: int) -> None:
        assert self.process, "firn is not running"
        self.process.send_signal(number)

    def wait(self) -> int:
        assert self.process, "firn is not running"
        process, self.process = self.process, None
        try:
            return process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()

    def write_policy(self, name: str, text: str) -> None:
        (self.policies / f"{name}.yaml").write_text(text)

    def admin(self, path: str) -> str:
        with urllib.request.urlopen(
            f"http://127.0.0.1:{self.admin_port}{path}", timeout=PATIENCE_SECONDS
        ) as reply:
            return str(reply.read().decode())

    def output(self) -> str:
        """What firn wrote to its standard output and error."""
        return self.output_file.read_text(errors="replace")

    def log(self) -> list[LogLine]:
        text = self.log_file.read_text() if self.log_file.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]  # The last line may be half written.

    def statements(self) -> list[LogLine]:
        return [line for line in self.log() if "action" in line]

    def statement(self, query_id: str | None) -> LogLine:
        """Waits for the statement's log line, which may be written after the client has its reply."""

        def find() -> LogLine | None:
            return next((line for line in self.statements() if line.get("query_id") == query_id), None)

        return wait_for(find, f"the log line of query {query_id}")

    def peak_memory(self) -> int:
        """The most resident memory that firn has had, in bytes."""
        assert self.process, "firn is not running"
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def _is_ready(self) -> bool:
        assert self.process
        if self.process.poll() is not None:
            raise RuntimeError(f"firn exited with {self.wait()} while starting:\n{self.output()}")
        ports = [self.port, self.admin_port] if self.flags["--admin"] else [self.port]
        return all(is_listening(port) for port in ports)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _arguments(flags: Mapping[str, object]) -> Sequence[str]:
    arguments = []
    for flag, setting in flags.items():
        for value in setting if isinstance(setting, list) else [setting]:
            if value is not None:
                arguments += [flag] if value is True else [flag, str(value)]
    return arguments
