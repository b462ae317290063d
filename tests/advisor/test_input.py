"""An export as people really save it gives the same answer as a clean one, or a message with the cause."""

import gzip
import json
from datetime import datetime, timedelta, timezone

import pytest

from examples.analyze.history import GB, HOUR, History, to_csv, written
from tests.advisor.running import analyze, found
from tests.harness.firn import run_firn

HISTORY = History()
HISTORY.daily(
    'create or replace table t as\nselect "a;b", \'x,"y"\' as c\nfrom a, b', HOUR, 900, **written(10**8)
)
HISTORY.by_people("select * from t", 1, bytes_spilled_to_remote_storage=GB)
ROWS = HISTORY.rows
CLEAN = to_csv(ROWS)
PACIFIC = timezone(timedelta(hours=-8))


def with_times(spell):
    def respell(text):
        return spell(datetime.strptime(text, "%Y-%m-%d %H:%M:%S.%f %z"))

    return to_csv([row | {name: respell(row[name]) for name in ("START_TIME", "END_TIME")} for row in ROWS])


def with_values(change):
    return to_csv([{name: change(value) for name, value in row.items()} for row in ROWS])


def without(*columns):
    return to_csv([{name: value for name, value in row.items() if name not in columns} for row in ROWS])


SAME = {
    "semicolons": to_csv(ROWS, delimiter=";"),
    "tabs": to_csv(ROWS, delimiter="\t"),
    "windows": "\ufeff" + to_csv(ROWS, lineterminator="\r\n"),
    "title and empty rows": "Query history\n\n" + CLEAN + "\n,,,\n\n",
    "no last line break": CLEAN.rstrip(),
    "other headers": to_csv(
        [{"Extra": 1} | {k.title().replace("_", " "): r[k] for k in reversed(r)} for r in ROWS]
    ),
    "newest first": to_csv(ROWS[::-1]),
    "json lines": "\n".join(json.dumps({k.lower(): v or None for k, v in row.items()}) for row in ROWS),
    "null": with_values(lambda value: value or "NULL"),
    "backslash n": with_values(lambda value: value or "\\N"),
    "grouped digits": with_values(lambda value: f"{value:,}" if isinstance(value, int) else value),
    "iso 8601": with_times(lambda time: time.astimezone(PACIFIC).isoformat()),
    "zulu": with_times(lambda time: time.isoformat().replace("+00:00", "Z")),
    "epoch": with_times(lambda time: round(time.timestamp() * 1000)),
    "no elapsed time": without("TOTAL_ELAPSED_TIME", "EXECUTION_TIME"),
    "no start time": without("START_TIME"),
}


@pytest.fixture(scope="module")
def clean():
    report = analyze(CLEAN)
    assert {kind for kind, _ in found(report)} == {"full_refresh", "spill"}
    return report


@pytest.mark.parametrize("name", SAME)
def test_same_answer(clean, name):
    report = analyze(SAME[name])
    assert found(report) == found(clean)
    assert report["monthly_credits"] == pytest.approx(clean["monthly_credits"], abs=0.002)
    assert (report["statements"], report["bad_rows"]) == (len(ROWS), 0)


def test_gzip_parts_that_overlap(clean, tmp_path):
    parts = [tmp_path / "data_0", tmp_path / "data_1.csv.gz"]
    for part, rows in zip(parts, (ROWS[:10], ROWS[5:]), strict=True):
        part.write_bytes(gzip.compress(to_csv(rows).encode()))
    assert json.loads(run_firn("analyze", *parts, "--json").stdout)["findings"] == clean["findings"]


def test_an_ambiguous_date_needs_its_format(clean):
    export = with_times(lambda time: time.strftime("%m/%d/%Y %H:%M:%S.%f"))
    refusal = run_firn("analyze", "-", stdin=export, check=False)
    assert (
        refusal.returncode == 2
        and "line 2: START_TIME" in refusal.stderr
        and "--time-format" in refusal.stderr
    )
    assert analyze(export, "--time-format", "%m/%d/%Y %H:%M:%S") == clean


def test_a_missing_column_disables_only_what_needs_it():
    report = analyze(without("BYTES_SPILLED_TO_LOCAL_STORAGE", "BYTES_SPILLED_TO_REMOTE_STORAGE"))
    assert found(report) == {("full_refresh", "SHOP.CORE.T")}
    assert {skipped["kind"] for skipped in report["skipped"]} == {"heavy_cte", "spill"}


def test_bad_rows_are_counted_and_named(clean):
    bad = to_csv([ROWS[-1] | {"BYTES_SCANNED": "lots"}]).splitlines()[1]
    report = analyze(f'{CLEAN}{bad}\ntoo,few\nx,"cut short')
    assert (report["bad_rows"], report["findings"]) == (3, clean["findings"])
    assert f"line {CLEAN.count(chr(10)) + 1}: BYTES_SCANNED is not a number" in report["limits"][0]


@pytest.mark.parametrize(
    "content,cause",
    [
        (b"", "no header row"),
        (json.dumps(ROWS, indent=1).encode(), "JSON array"),
        (CLEAN.split("\n", 1)[1].encode(), "no header row"),
        (CLEAN.split("\n", 1)[0].encode(), "no statements"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-40], "cut short"),
        (without("START_TIME", "END_TIME").encode(), "neither START_TIME nor END_TIME"),
        (b"query_text,start_time,start_time\n", "more than one START_TIME"),
    ],
    ids=range(8),
)
def test_refusals(tmp_path, content, cause):
    (tmp_path / "export").write_bytes(content)
    done = run_firn("analyze", tmp_path / "export", check=False)
    assert done.returncode == 2 and cause in done.stderr


def test_the_export_query_names_every_column_that_a_finding_needs():
    query = run_firn("analyze", "--print-query", "--days", 14).stdout
    assert "DATEADD(day, -14," in query
    assert all(name.lower() in query for name in ROWS[0])


def one_row(time, *flags):
    return run_firn(
        "analyze", "-", "--json", *flags, stdin=f"START_TIME,QUERY_TEXT\n{time},select 1", check=False
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["2026-03-01 11:15:02.5 PM -0100"],
        ["03/01/2026 11:15:02.123 PM -0100", "--time-format", "%m/%d/%Y %I:%M:%S %p"],
    ],
)
def test_a_fraction_of_a_second_may_stand_before_pm(arguments):
    assert '"from":"2026-03-02' in one_row(*arguments).stdout.replace(" ", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["2026-02-31 10:00:00"], "START_TIME is not a time"),
        (["03/01/2026 10:00:00", "--time-format", "MM/DD/YYYY"], "not a time in the form 'MM/DD/YYYY'"),
        (["2026-03-01 10:00:00", "--credit-price", "inf"], "--credit-price must be"),
        (["2026-03-01 10:00:00", "--html", "-"], "--html needs a file"),
    ],
)
def test_what_cannot_be_meant_is_refused(arguments, cause):
    assert cause in one_row(*arguments).stderr


def test_the_report_does_not_replace_an_export_that_was_taken_for_its_name(tmp_path):
    (tmp_path / "part1.csv").write_text(CLEAN)
    assert "may be an export" in one_row("2026-03-01 10:00:00", "--html", tmp_path / "part1.csv").stderr
    assert (tmp_path / "part1.csv").read_text() == CLEAN
