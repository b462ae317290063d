"""Every case in cases/: its exact outcome under its own rule, and its rows under every rule and catalog."""

import functools
import re
from pathlib import Path

import duckdb
import pytest
import sqlglot

from tests.rules.case_files import outcome, read_cases
from tests.rules.oracle import RULES, Database, rewrite, was_discarded, write_stale_catalog

DATA = Path(__file__).parent / "data"
CASES = read_cases()
SINGLE_USE = ("--set", "inline_ctes.single_use=true")
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)


@functools.cache
def answers(*flags):
    return dict(zip([case.id for case in CASES], rewrite([case.sql for case in CASES], flags), strict=True))


def own_flags(case):
    flags = [] if case.rule == "together" else ["--rules", case.rule]
    if "catalog" in case.options:
        name = case.options["catalog"]
        flags += ["--catalog", str(DATA / ("catalog.csv" if name is True else name))]
    if "set" in case.options:
        flags += ["--set", case.options["set"]]
    return flags


@pytest.fixture(scope="module")
def database():
    return Database((DATA / "tables.sql").read_text())


@pytest.fixture(scope="module")
def stale_catalog(tmp_path_factory):
    path = tmp_path_factory.mktemp("catalog") / "stale.csv"
    write_stale_catalog(DATA / "catalog.csv", path)
    return str(path)


def result(database, case, sql):
    translated = sqlglot.transpile(sql, read="snowflake", write="duckdb", comments=False)[0]
    database.connection.execute("BEGIN")
    try:
        rows = database.rows(translated, case.options.get("binds", []), case.options.get("ordered", False))
        return database.rows(f"FROM {case.options['writes']}") if "writes" in case.options else rows
    finally:
        database.connection.execute("ROLLBACK")


@each_case
def test_outcome(case):
    assert outcome(answers(*own_flags(case))[case.id]) == case.expected


@pytest.mark.parametrize(
    "case", [case for case in CASES if "text_only" not in case.options], ids=lambda case: case.id
)
def test_rows_stay_the_same(case, database, stale_catalog):
    before = result(database, case, case.sql)
    fresh = ("--catalog", str(DATA / "catalog.csv"))
    runs = [own_flags(case), (), fresh, fresh + SINGLE_USE, *(("--rules", rule, *fresh) for rule in RULES)]
    for sql in {answers(*flags)[case.id]["sql"] for flags in runs} - {case.sql}:
        assert result(database, case, sql) == before, sql

    # A stale catalog may cost a rewrite that fails to compile, but never other rows.
    sql = answers("--catalog", stale_catalog)[case.id]["sql"]
    try:
        assert result(database, case, sql) == before, sql
    except duckdb.BinderException:
        assert sql != case.sql


@pytest.mark.parametrize("flags", [(), ("--catalog", str(DATA / "catalog.csv"), *SINGLE_USE)])
def test_rules_need_no_discards_and_a_rewrite_is_final(flags):
    first = answers(*flags)
    assert [name for name, answer in first.items() if was_discarded(answer)] == []
    rewritten = [answer["sql"] for answer in first.values() if answer["status"] == "rewritten"]
    assert [answer["sql"] for answer in rewrite(rewritten, flags) if answer["status"] != "unchanged"] == []


def test_every_rule_has_a_file_and_every_reason_a_case():
    rules = Path(__file__).parents[2] / "rewriter/rules"
    assert sorted(re.findall(r"^FIRN_RULE\((\w+)\)", (rules / "list.inc").read_text(), re.M)) == RULES
    for rule in RULES:
        reasons = set(re.findall(r'Reason \w+\{\s*"(\w+)"', (rules / f"{rule}.cpp").read_text()))
        notes = [answers(*own_flags(case))[case.id]["notes"] for case in CASES if case.rule == rule]
        assert reasons - {note["code"] for found in notes for note in found} == set(), rule


def test_snowflake_syntax_is_understood():
    statements = (Path(__file__).parent / "understood.sql").read_text().splitlines()[1:]
    for sql, answer in zip(statements, rewrite(statements), strict=True):
        assert answer["status"] == "unchanged", sql
        assert [note for note in answer["notes"] if not note["rule"]] == [], sql
