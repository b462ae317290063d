"""Runs the fuzzer, seeded with the rule tests and some generated queries. `make fuzz` builds it first."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from tests.rules.case_files import read_cases
from tests.rules.generator.queries import Generator

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-fuzz"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    seconds = parser.parse_args().seconds

    corpus = BUILD / "corpus"
    corpus.mkdir(exist_ok=True)
    seeds = [case.sql for case in read_cases()] + [Generator(seed).statement() for seed in range(200)]
    for number, sql in enumerate(seeds):
        (corpus / f"seed-{number}").write_text(sql)
    symbols = re.findall(r'"([^"\s]+)",', (ROOT / "rewriter/sql/symbols.hpp").read_text())
    (BUILD / "symbols.dict").write_text("".join(f'" {symbol} "\n' for symbol in symbols))

    flags = [f"-max_total_time={seconds}", "-max_len=2048", "-timeout=20", "-dict=symbols.dict"]
    return subprocess.run([BUILD / "rewriter_fuzzer", *flags, corpus], cwd=BUILD).returncode


if __name__ == "__main__":
    sys.exit(main())
