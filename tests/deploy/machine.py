"""Runs firn with the settings of a host or a container, in a folder that stands for its root."""

import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from tests.harness import Certificates, Firn, connect, run_firn, shop
from tests.harness.firn import ENFORCE_EVERYTHING, ROOT
from tests.warehouse import Warehouse

DEPLOY = ROOT / "deploy"
ENFORCING_POLICY = ENFORCE_EVERYTHING["default"]


def run(*command: object, **options: Any) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return str(done.stdout)


def built_package() -> Path:
    """What `make package` made."""
    (package,) = ROOT.glob(f"build/firn_{run_firn('--version').stdout.split()[1]}_*.deb")
    return package


@dataclass
class Machine:
    root: Path
    warehouse: Warehouse
    certificates: Certificates
    start_firn: Callable[..., Firn]
    monkeypatch: pytest.MonkeyPatch

    def relocated(self, text: str) -> str:
        return re.sub(r"(?<![\w/.-])/(etc|var|run)/", rf"{self.root}\g<0>", text)

    def write(self, path: str, text: str) -> None:
        file = Path(self.relocated(path))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(self.relocated(text))

    def add_certificate(self, certificate_path: str, key_path: str) -> None:
        self.write(certificate_path, self.certificates.cert.read_text())
        self.write(key_path, self.certificates.key.read_text())

    def set_environment(self, variables: Mapping[str, str]) -> None:
        for name, value in variables.items():
            self.monkeypatch.setenv(name, self.relocated(value))

    def serve(self, config: str | None = None) -> Firn:
        """Checks the settings as they are, and then starts firn with them, but on free ports of loopback."""
        file = config and self.relocated(config)
        run_firn("serve", "--dry-run", *(["--config", file] if file else []))
        left_to_the_settings = ["--upstream", "--cert", "--key", "--policies", "--state", "--log"]
        return self.start_firn(flags={"--config": file, **dict.fromkeys(left_to_the_settings)})

    def assert_rewrites(self, firn: Firn) -> str:
        """The real connector gets the right rows from a rewrite. Returns the query id."""
        with connect(self.warehouse) as connection:
            direct = connection.cursor()
            direct.execute(shop.LATEST_ORDERS)
            expected = direct.fetchall()
        with connect(firn) as connection:
            cursor = connection.cursor()
            cursor.execute(shop.LATEST_ORDERS)
            assert cursor.fetchall() == expected != []
        assert len(self.warehouse.executed("from orders.*qualify")) == 1
        return str(cursor.sfqid)
