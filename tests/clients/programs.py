"""Where `make` puts the clients, and how the tests run them."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pytest

from tests.harness.firn import ROOT

HERE = Path(__file__).parent
BUILT = ROOT / "build-clients"


def installed(path: Path, target: str) -> Path:
    if not path.exists():
        pytest.fail(f"{path} is missing: `make {target}` installs it")
    return path


def run(
    *command: object, stdin: str = "", cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Returns the program's standard output. It inherits the switches of tests/harness/offline.py."""
    done = subprocess.run(
        [str(part) for part in command],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        timeout=600,
    )
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout[-5000:]}\n{done.stderr[-5000:]}"
    return done.stdout
