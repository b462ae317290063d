"""A PostgreSQL server of the tests' own, which listens only on a Unix socket."""

import contextlib
import itertools
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from tests.harness.waiting import PATIENCE_SECONDS, wait_for

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
PASSWORD = "open-sesame"


class Postgres:
    def __init__(self) -> None:
        # Not under pytest's folders, which the server's user may not enter.
        self._temporary = tempfile.TemporaryDirectory(prefix="firn-postgres-")
        self.folder = Path(self._temporary.name)
        self._numbers = itertools.count(1)
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._temporary.cleanup()

    def start(self) -> None:
        self._process = subprocess.Popen([Path(__file__).with_name("run-postgres"), self.folder])
        wait_for(self._is_ready, "PostgreSQL to start")

    def stop(self) -> None:
        """As in a crash: connections are cut, and the next start recovers from the log."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait(PATIENCE_SECONDS)
            self._process = None

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """Connections stay open and new ones are queued, but nothing is answered."""
        assert self._process
        parent = self._process.pid
        os.kill(parent, signal.SIGSTOP)
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        try:
            for child in children:
                os.kill(int(child), signal.SIGSTOP)
            yield
        finally:
            for process in [*map(int, children), parent]:
                os.kill(process, signal.SIGCONT)

    def url(self, database: str = "postgres", user: str = "firn", password: str = PASSWORD) -> str:
        credentials = f"{user}:{password}" if password else user
        return f"postgresql://{credentials}@/{database}?host={self.folder}"

    def new_database(self) -> str:
        """Returns its name."""
        name = f"ledger_{next(self._numbers)}"
        self.run(f"create database {name}")
        return name

    def run(self, sql: str, database: str = "postgres") -> str:
        """Returns the rows, a line each, with | between the values."""
        return self.client(
            "psql", "--no-psqlrc", "--no-align", "--tuples-only", "-c", sql, self.url(database)
        )

    def client(self, program: str, *arguments: str) -> str:
        command = [str(PROGRAMS / program), *arguments]
        return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS).strip()

    def _is_ready(self) -> bool:
        assert self._process
        if self._process.poll() is not None:
            raise RuntimeError(f"PostgreSQL exited:\n{(self.folder / 'log').read_text()}")
        return subprocess.run([PROGRAMS / "pg_isready", "--quiet", "--dbname", self.url()]).returncode == 0
