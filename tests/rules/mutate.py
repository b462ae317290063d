"""Takes out each guard of the rules in turn, and checks that a test notices.

python -m tests.rules.mutate [WORD ...]

Run `make build` first. It takes about seven minutes; words choose the guards whose file or text has them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
USAGE = "analysis/usage.cpp"

# Guards that give a reason are found by these patterns, and each is made to give none.
REASON_PATTERNS = [
    (r"\breturn &\w+;", "{}"),
    (r"\bobstacle = &\w+;", "obstacle = nullptr;"),
    (r"(?<=[?:] )&(?!source\b)\w+(?=;| :)", "static_cast<const Reason*>(nullptr)"),
    (r"\bneed_(whole|item)\([^;]*, &\w+\);", "{}"),
]

# Guards on which rows depend directly. The generator must notice these by itself.
ROW_GUARDS = [
    (USAGE, "} else if (block.is_distinct) {", "} else if (false) {"),
    (USAGE, "!query.is_union_all ||", ""),
    (USAGE, "} else if (block.groups_by_all && (", "} else if (false && ("),
    ("rules/inline_ctes.cpp", "block.where.condition == nullptr;", "true;"),
    ("rules/qualify_dedup.cpp", "if (source.is_optional) {", "if (false) {"),
    ("rules/qualify_dedup.cpp", "source.cte->readers.size() > 1", "false"),
    ("rules/qualify_dedup.cpp", "ranked.query->has_limit ||", ""),
    ("rules/remove_unused_joins.cpp", "join.kind != JoinKind::left ||", ""),
    ("analysis/keys.cpp", "if (proof.holds()) {", "if (true) {"),
    ("analysis/keys.cpp", "if (block->sources.size() != 1) {", "if (block->sources.empty()) {"),
    (
        "rules/split_null_partitions.cpp",
        "return rules_out_null(guard, *key);",
        "return key->reference != nullptr;",
    ),
]


@dataclass
class Mutant:
    file: str
    line: int
    guard: str
    source: str
    changes_rows: bool = False


def mutants() -> Iterator[Mutant]:
    rules = re.findall(r"^FIRN_RULE\((\w+)\)", (ROOT / "rewriter/rules/list.inc").read_text(), re.M)
    guards = [
        (file, *pattern, False)
        for file in [USAGE, *(f"rules/{r}.cpp" for r in rules)]
        for pattern in REASON_PATTERNS
    ]
    guards += [(file, re.escape(old), new, True) for file, old, new in ROW_GUARDS]
    for file, pattern, replacement, changes_rows in guards:
        text = (ROOT / "rewriter" / file).read_text()
        matches = list(re.finditer(pattern, text))
        if changes_rows and len(matches) != 1:
            sys.exit(f"{file} no longer has exactly one `{pattern}`")
        for match in matches:
            source = text[: match.start()] + replacement + text[match.end() :]
            yield Mutant(file, text.count("\n", 0, match.start()) + 1, match[0], source, changes_rows)


def build(mutant: Mutant, folder: Path) -> Path:
    """Links firn with the mutant's object first, so that the library's own is never pulled in."""
    original = ROOT / "rewriter" / mutant.file
    (folder / "mutant.cpp").write_text(mutant.source)
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    compiler = next(entry["command"] for entry in commands if entry["file"] == str(original)).split(" -o ")[0]
    subprocess.run(f"{compiler} -O0 -w -c mutant.cpp", shell=True, cwd=folder, check=True)
    link = subprocess.check_output(["ninja", "-t", "commands", "-s", "firn"], cwd=BUILD, text=True)
    link = link.replace(" -o firn ", f" {folder}/mutant.o -o {folder}/firn ")
    subprocess.run(link, shell=True, cwd=BUILD, check=True)
    return folder / "firn"


def fails(binary: Path, *arguments: str) -> bool:
    environment = os.environ | {"FIRN_BINARY": str(binary)}
    return (
        subprocess.run(
            [sys.executable, "-m", *arguments], cwd=ROOT, env=environment, capture_output=True
        ).returncode
        != 0
    )


def main() -> int:
    unnoticed = 0
    for mutant in mutants():
        if not all(word in f"{mutant.file} {mutant.guard}" for word in sys.argv[1:]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            binary = build(mutant, Path(folder))
            if mutant.changes_rows:
                noticed = fails(
                    binary, "tests.rules.generator.compare", "--queries", "20000", "--stop-at-first"
                )
            else:
                noticed = fails(
                    binary, "pytest", "-x", "--noconftest", "tests/rules/test_cases.py", "-k", "outcome"
                )
        by = "the generator" if mutant.changes_rows else "a text case"
        print(
            f"{'noticed' if noticed else 'MISSED'} by {by}: {mutant.file}:{mutant.line}: {mutant.guard}",
            flush=True,
        )
        unnoticed += not noticed
    return 1 if unnoticed else 0


if __name__ == "__main__":
    sys.exit(main())
