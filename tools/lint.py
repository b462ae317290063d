"""Runs clang-tidy on each C++ file that changed, or whose headers did, since it last passed."""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "firn-lint"
PROJECT_INCLUDE = re.compile(r'^#include ["<]((?:rewriter|proxy|advisor|cli|tests|firn)/[^">]+)', re.M)


@cache
def direct_includes(path: Path) -> list[Path]:
    names = PROJECT_INCLUDE.findall(path.read_text())
    candidates = [folder / name for name in names for folder in (ROOT, ROOT / "rewriter/include")]
    return [candidate for candidate in candidates if candidate.exists()]


def digest(source: Path) -> str:
    """A hash of everything in the project that clang-tidy's verdict on `source` depends on."""
    seen = {source}
    pending = [source]
    while pending:
        fresh = set(direct_includes(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    contents = [path.read_bytes() for path in sorted(seen | {ROOT / ".clang-tidy"})]
    return hashlib.sha256(b"\0".join(contents)).hexdigest()


def lint(source: Path) -> bool:
    marker = PASSED / digest(source)
    if marker.exists():
        return True
    command = ["clang-tidy-16", "--quiet", "-p", str(ROOT / "build")]
    command += ["--extra-arg=-Wno-unknown-warning-option", str(source)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        marker.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    wanted = [path.resolve() for path in parser.parse_args().paths]
    commands = json.loads((ROOT / "build/compile_commands.json").read_text())
    compiled = {Path(command["file"]) for command in commands}
    sources = [
        source
        for source in sorted(compiled)
        if any(source.is_relative_to(path) for path in wanted) and not source.is_relative_to(ROOT / "build")
    ]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(lint, sources)).count(False)
    print(f"clang-tidy: {len(sources)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
