import json

from tests.harness.firn import run_firn


def analyze(export: str, *flags: object) -> dict:
    return json.loads(run_firn("analyze", "-", "--json", *flags, stdin=export).stdout)


def found(report: dict) -> set[tuple[str, str]]:
    return {(finding["kind"], finding["subject"]) for finding in report["findings"]}
