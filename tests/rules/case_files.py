"""Reads the rule tests in cases/. docs/rules.md describes their format."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "cases"


@dataclass
class Case:
    rule: str
    name: str
    sql: str
    expected: str
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"{self.rule}/{self.name}"


def read_case(rule: str, text: str) -> Case:
    name, *lines = text.split("\n")
    options = {}
    while lines[0].startswith(("#", "@")):
        line = lines.pop(0)
        if line.startswith("@"):
            key, _, value = line[1:].partition(" ")
            options[key] = json.loads(value or "true")
    sql, expected = "\n".join(lines).split("\n----\n")
    return Case(rule, name, sql, expected.strip("\n"), options)


def read_cases() -> list[Case]:
    return [
        read_case(path.stem, text)
        for path in sorted(FOLDER.glob("*.test"))
        for text in re.split(r"^== ", path.read_text(), flags=re.M)[1:]
    ]


def outcome(answer: dict[str, Any]) -> str:
    """An answer of `firn rewrite`, as a case would expect it."""
    if answer["status"] == "rewritten":
        return str(answer["sql"]).strip("\n")
    codes = sorted({note["code"] for note in answer["notes"]})
    return f"declines: {', '.join(codes)}" if codes else str(answer["status"])
