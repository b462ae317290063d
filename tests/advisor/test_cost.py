"""The bill, against figures worked out by hand. A Medium warehouse costs 4 credits an hour."""

import pytest

from examples.analyze.history import DAY, GB, HOUR, History, written
from tests.advisor.running import analyze, found


def billed_seconds(history, *flags):
    (warehouse,) = analyze(history.csv(), *flags)["warehouses"]
    return round(warehouse["credits"] * HOUR / 4)


@pytest.mark.parametrize(
    "statements,auto_suspend,expected",
    [
        ([(0, 100)], 600, 700),
        ([(0, 5)], 10, 60),
        ([(0, 5), (20, 5)], 10, 120),
        ([(0, 100), (50, 100)], 60, 210),
        ([(0, 100), (130, 10)], 60, 200),
        ([(0, 100), (1000, 10)], 60, 230),
        ([(0, 100), (DAY, 10)], 0, DAY + 10),
    ],
)
def test_timeline(statements, auto_suspend, expected):
    history = History()
    for at, seconds in statements:
        history.add("select 1 from t", at, seconds)
    assert billed_seconds(history, "--auto-suspend", auto_suspend) == expected


def test_settings_and_suspensions_in_the_history_apply_from_their_time():
    history = History()
    history.add("select 1 from t", 0, 100)
    history.add("alter warehouse transform_wh set auto_suspend = 120", HOUR, 1)
    history.add("select 1 from t", 2 * HOUR, 100)
    history.add("alter warehouse transform_wh set auto_suspend = 300", 3 * HOUR, 1)
    history.add("select 1 from t", 4 * HOUR, 100)
    history.add("alter warehouse transform_wh suspend", 4 * HOUR + 110, 1)
    assert billed_seconds(history) == 700 + 220 + 110


def test_auto_suspend_is_inferred_from_resume_waits():
    history, at = History(), 0
    for pause in (100, 280, 320, 900) * 3:
        at = history.add("select 1 from t", at + pause, 5, queued_provisioning_time=300 if pause > 300 else 0)
    (warehouse,) = analyze(history.csv())["warehouses"]
    assert (warehouse["auto_suspend_seconds"], warehouse["auto_suspend_basis"]) == (300, "inferred")


def test_each_cluster_is_billed_and_a_statement_without_a_size_is_not():
    history = History()
    history.add("select 1 from t", 0, 100, cluster_number=1)
    history.add("select 1 from t", 0, 100, cluster_number=2)
    history.add("show tables", HOUR, 100, cluster_number="", warehouse_size="")
    assert billed_seconds(history, "--auto-suspend", 60) == 320


def test_overlap_is_shared_and_idle_time_goes_to_the_last_to_finish():
    history = History()
    history.add("select 1 from a", 0, 100, role_name="FIRST")
    history.add("select 1 from b", 50, 100, role_name="LAST")
    teams = analyze(history.csv())["teams"]
    seconds = {team["name"]: round(team["monthly_credits"] / 30 * HOUR / 4) for team in teams}
    assert seconds == {"FIRST": 75, "LAST": 75 + 600}


def test_overlapping_findings_are_all_reported_and_save_once():
    history = History()
    figures = {**written(10**8), "bytes_spilled_to_remote_storage": 9 * GB}
    history.daily("create or replace table t as select * from a join b using (id)", HOUR, 900, **figures)
    report = analyze(history.csv())
    assert {kind for kind, _ in found(report)} == {"unused_table", "full_refresh", "spill"}
    assert report["monthly_saving_credits"] == pytest.approx(report["monthly_credits"])
    assert all(finding["monthly_saving_credits_alone"] > 0 for finding in report["findings"])


def test_stray_resume_waits_do_not_pass_for_a_long_auto_suspend():
    history = History()
    history.every(HOUR, "select 1 from t", queued_provisioning_time=lambda n: 0 if n % 15 else 300)
    assert analyze(history.csv())["warehouses"][0]["auto_suspend_basis"] == "assumed"


def test_a_nightly_job_is_scaled_to_thirty_runs_a_month():
    history = History()
    for midnight in history.midnights():
        history.add("select 1 from t", midnight, 300)
    assert analyze(history.csv())["monthly_credits"] == pytest.approx(30 * (300 + 600) / HOUR * 4)


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (["alter warehouse identifier('\"TRANSFORM_WH\"') set auto_suspend = 60"], 160),
        (["alter warehouse set auto_suspend = 60", "alter warehouse transform_wh unset auto_suspend"], 700),
        (["alter warehouse set auto_suspend = 60", "alter warehouse unset comment"], 160),
        (["create warehouse if not exists transform_wh auto_suspend = 60"], 400),
        (["alter warehouse identifier($other) set auto_suspend = 60"], 400),
    ],
)
def test_other_ways_to_set_auto_suspend(statements, expected):
    history = History()
    for at, sql in enumerate(statements):
        history.add(sql, at * 10, 1)
    history.add("select 1 from t", HOUR, 100)
    assert billed_seconds(history, "--auto-suspend", 300) == expected


@pytest.mark.parametrize("others_every", [240, 1000, DAY])
@pytest.mark.parametrize("tables", [["t"], ["t", "u"]])
def test_stopping_runs_saves_what_the_bill_loses_without_them(others_every, tables):
    without, history = History(), History()
    for one in (without, history):
        one.every(others_every, "select 1 from x", 0, 0.01)
        one.add("select 1 from x", 7 * DAY, 0.01)
    for step, table in enumerate(tables):
        merge = f"merge into {table} using s on true when matched then delete"
        history.every(HOUR, merge, 100 + step * 20, 0.01)
    report = analyze(history.csv())
    claimed = sum(f["monthly_saving_credits"] for f in report["findings"] if f["kind"] == "empty_runs")
    other = analyze(without.csv())
    lost = report["warehouses"][0]["credits"] - other["warehouses"][0]["credits"]
    assert claimed / 30 * report["days"] == pytest.approx(lost, rel=0.02, abs=0.01)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([(0, {}), (60 * DAY, {})], "Nothing ran for 60 days from"),
        ([(0, {}), (HOUR, {})], "counts as a whole day"),
        ([(0, {"warehouse_size": "Largee"})], "1 statement had a WAREHOUSE_SIZE that firn does not know"),
        ([(0, {"warehouse_size": ""})], "No statement has a cost"),
        ([(0, {"execution_status": "FAIL"})], "Statements that failed cost"),
    ],
)
def test_the_report_says_what_makes_its_figures_doubtful(rows, words):
    history, usual = History(), History()
    for at, columns in rows:
        history.add("select 1 from t", at, 100, **columns)
    usual.daily("select 1 from t")
    assert words in " ".join(analyze(history.csv())["limits"])
    assert words not in " ".join(analyze(usual.csv())["limits"])


def test_a_saving_alone_assumes_that_the_other_findings_runs_go_on():
    history = History()
    history.daily("create or replace table a as select * from s where x", HOUR, 10)
    history.daily("create or replace table b as select * from s where y", HOUR + 30, 10)
    (last,) = [finding for finding in analyze(history.csv())["findings"] if finding["subject"].endswith(".B")]
    seconds = [
        last[key] / 30 * HOUR / 4 for key in ("monthly_saving_credits", "monthly_saving_credits_alone")
    ]
    assert seconds == pytest.approx([610, 40], abs=3)
