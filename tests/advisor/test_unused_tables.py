"""The advice to retire a table or make it a view does harm if the history shows a use that firn missed."""

import pytest

from examples.analyze.history import DAY, GB, HOUR, History, written
from tests.advisor.running import analyze, found

BUILD = "create or replace table t as select a.id, b.n from a join b on a.id = b.id"
UNUSED = ("unused_table", "SHOP.CORE.T")


def report_after(statements, **columns):
    history = History()
    history.daily(BUILD)
    for step, sql in enumerate(statements):
        history.daily(sql, 3 * HOUR + step * 60, **columns)
    return analyze(history.csv())


@pytest.mark.parametrize(
    "statements",
    [
        ["grant select on table t to share partner"],
        ["grant select on t to database role exports"],
        ["create secure view v as select * from t", "grant select on view v to share partner"],
        ["grant select on all tables in schema core to share partner"],
        ["grant select on all tables in database shop to share partner"],
        ["alter schema core swap with live", "select * from live.t"],
        ["alter schema if exists shop.live swap with shop.core", "select * from live.t"],
        ["alter database shop rename to live", "select * from live.core.t"],
        ["create or replace database live clone shop", "select * from live.core.t"],
        [
            "create database green clone shop",
            "alter database green swap with live",
            "select * from live.core.t",
        ],
        ["create schema copy clone core", "grant select on all tables in schema copy to share partner"],
        ["create database copy clone shop", "create task monthly as insert into x select * from copy.core.t"],
        ["alter table t rename to t_live", "select * from t_live"],
        ["select * from identifier($$t$$)"],
        ["create function f() returns int as 'select max(n) from t'"],
        ["create task monthly schedule = '11520 minute' as insert into x select * from t"],
        ["create function f() returns int as 'select max(replace(a, ''--'', b)) from t'"],
        ["create task monthly schedule = '11520 minute' as execute immediate $$ delete from x using t $$"],
        ["update x set n = 1 from (t join u on t.id = u.id)"],
        ["delete from x using ((t join u on t.id = u.id))"],
        ["select id, should_warn from t"],
    ],
)
def test_a_use_spares_the_table(statements):
    assert UNUSED not in found(report_after(statements))


@pytest.mark.parametrize(
    "statements",
    [
        ["grant select on table t to role bi"],
        ["grant usage on schema core to share partner"],
        ["grant select on all tables in schema other to share partner"],
        ["create or replace database copy clone shop", "select * from copy.core.other"],
        ["grant usage on all file formats in database shop to database role reader"],
        ["create database copy clone shop", "select * from shop.other.t"],
        ["create function other.f() returns int as $$ select max(n) from t $$"],
        ["create view other.v as select * from t", "select * from other.v"],
    ],
)
def test_its_near_misses_do_not(statements):
    assert UNUSED in found(report_after(statements))


def test_a_clone_that_nobody_reads_or_that_failed_hides_nothing():
    read = "create or replace table mart as select * from t"
    assert UNUSED in found(report_after([read, "create database ci clone shop"]))
    failed = report_after(["grant select on all tables in schema core to share s"], execution_status="FAIL")
    assert UNUSED in found(failed)


def test_the_report_counts_the_tables_that_it_could_not_judge():
    report = report_after(["grant select on all tables in schema core to share partner"])
    assert "1 table may be read through a grant" in " ".join(report["limits"])


def test_a_view_reads_the_table_in_its_own_schema():
    history = History()
    history.daily(BUILD, schema_name="MART")
    history.add("create view mart.v as select * from t", 0, 1)
    history.by_people("select * from mart.v")
    assert not found(analyze(history.csv()))


@pytest.mark.parametrize(
    "sql", ["select * from identifier($name)", "select * from table(?)", "<redacted>", ""]
)
def test_reads_that_cannot_be_told_are_counted(sql):
    report = report_after([sql], bytes_scanned=GB)
    (finding,) = report["findings"]
    assert "does not show the tables of 7 statements" in " ".join(finding["evidence"])
    assert "7 statements had no text, or named a table by a variable" in " ".join(report["limits"])


def test_a_job_that_has_stopped_saves_nothing():
    history = History(days=14)
    history.by_people("select * from x")
    for day in range(9):
        history.add(BUILD, day * DAY, 600)
    assert not found(analyze(history.csv()))


def copies(query="select id as key from s", then=None):
    history = History()
    history.daily(f"create or replace table t as {query}", HOUR, 100, **written(200_000_000))
    history.by_people("select * from t")
    if then:
        history.daily(then, HOUR + 200, 1)
    return [finding for finding in analyze(history.csv())["findings"] if finding["kind"] == "light_copy"]


@pytest.mark.parametrize(
    "statement",
    [
        "delete from t where opted_out",
        "insert into t select id from other",
        "insert into t values (1)",
        "copy into t from @landing",
        "drop table if exists s",
        "create or replace table s (id int)",
        "delete from s where loaded_at < current_timestamp()",
    ],
)
def test_a_copy_stays_a_table_if_a_view_would_have_other_rows(statement):
    assert copies(then="select 1") and not copies(then=statement)


def test_sql_to_paste_is_never_cut_short():
    (finding,) = copies(f"select {', '.join(f'column_{n} as renamed_column_{n}' for n in range(200))} from s")
    assert "AS\n<the present query>;" in finding["sql"]
