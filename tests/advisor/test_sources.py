"""Histories and profiles that come from the service login or the ledger, and not from a file."""

import csv
import io
import json

import pytest

from examples.analyze.history import GB, HOUR, History, dbt, written
from examples.analyze.make_sample import SAMPLE
from tests.advisor.running import analyze, found
from tests.harness import connect, run_firn, shop
from tests.warehouse.accounts import ACCOUNT

OPERATORS = SAMPLE.with_name("synthetic-operator-stats.csv")
QUERY_ID = "01b2c3d4-0000-1111-2222-333344445555"


@pytest.fixture
def login(warehouse, tmp_path):
    token = tmp_path / "token"
    token.write_text(shop.token_of("ANALYST"))
    return [
        *("--upstream", warehouse.url, "--upstream-ca", warehouse.ca_file, "--service-account", ACCOUNT),
        *("--service-user", "ANALYST", "--service-token-file", token),
    ]


def literal(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def create_table(warehouse, name, rows):
    selects = (", ".join(f"{literal(value)} as {column}" for column, value in row.items()) for row in rows)
    warehouse.run(f"create or replace table {name} as select " + " union all select ".join(selects))


def test_fetch_gives_the_same_findings_as_the_export(warehouse, login):
    history = History()
    figures = {**written(10**8), "bytes_spilled_to_remote_storage": GB, "session_id": 1, "cluster_number": 1}
    history.daily("create or replace table t as select * from a, b", HOUR, 900, **figures)
    create_table(warehouse, "history_text", history.rows)
    # Moved to the last week, in the type that Snowflake gives them.
    times = ", ".join(
        f"dateadd(day, datediff(day, '2026-03-10'::date, current_date), left({name}, 23)::timestamp_ntz)"
        f"::timestamp_ltz as {name}"
        for name in ("start_time", "end_time")
    )
    warehouse.run(
        "create database if not exists snowflake; create schema if not exists snowflake.account_usage;"
        "create or replace table snowflake.account_usage.query_history as "
        f"select * exclude (start_time, end_time), {times} from demo.public.history_text;"
        "drop table demo.public.history_text"
    )
    fetched, exported = (
        json.loads(run_firn("analyze", "--fetch", "--json", *login).stdout),
        analyze(history.csv()),
    )
    assert len(found(fetched)) == 3 and found(fetched) == found(exported)
    assert fetched["warehouses"][0]["credits"] == exported["warehouses"][0]["credits"]
    assert fetched["skipped"] == []


def test_profile_by_query_id(warehouse, login):
    """The stand-in has no operator statistics, so a table answers for the function."""
    create_table(warehouse, "operators", list(csv.DictReader(io.StringIO(OPERATORS.read_text()))))
    asked = []

    def from_table(request, answer):
        asked.append(request.json["sqlText"])
        request.json["sqlText"] = "select * from demo.public.operators"
        return answer(request)

    warehouse.faults.intercept(from_table, sql="GET_QUERY_OPERATOR_STATS")
    assert run_firn("profile", QUERY_ID, *login).stdout == run_firn("profile", OPERATORS).stdout
    assert asked == [f"SELECT * FROM TABLE(GET_QUERY_OPERATOR_STATS('{QUERY_ID}'))"]
    warehouse.run("drop table operators")


def test_a_query_whose_reply_is_lost_is_not_sent_again(warehouse, login):
    warehouse.faults.reset_after_running(sql="QUERY_HISTORY")
    assert "no reply" in run_firn("analyze", "--fetch", *login, check=False).stderr
    assert len(warehouse.requests_to("query-request")) == 1


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("path", ["login-request", "query-request"])
def test_a_refused_request_is_repeated_under_its_id(warehouse, login, path, status):
    def one_row(request, answer):
        request.json["sqlText"] = "select current_timestamp() as start_time, 1 as total_elapsed_time"
        return answer(request)

    warehouse.faults.status(status, path=path)
    warehouse.faults.intercept(one_row, sql="QUERY_HISTORY", times=None)
    assert json.loads(run_firn("analyze", "--fetch", "--json", *login).stdout)["statements"] == 1
    first, second, *_ = warehouse.requests_to(path)
    assert second.target == first.target + "&retryCount=1"


def test_one_failed_download_does_not_lose_a_result(warehouse, login):
    def many_rows(request, answer):
        request.json["sqlText"] = (
            "select current_timestamp() as start_time, 1 as total_elapsed_time"
            ", n::text as query_id from (select unnest(range(5000)) as n)"
        )
        return answer(request)

    warehouse.settings.chunk_rows = 1000
    warehouse.faults.status(503, path="/chunks/")
    warehouse.faults.intercept(many_rows, sql="QUERY_HISTORY", times=None)
    assert json.loads(run_firn("analyze", "--fetch", "--json", *login).stdout)["statements"] == 5000
    first, second, *_ = warehouse.requests_to("/chunks/")
    assert first.path == second.path


def test_a_login_that_cannot_work_names_its_cause_and_no_secret(login, tmp_path):
    def error(*flags, token_file=login[-1]):
        return run_firn("profile", QUERY_ID, *login[:-1], token_file, *flags, check=False).stderr

    assert "cannot use the warehouse NOPE" in error("--service-warehouse", "NOPE")
    token = "eyJraWQiOi." * 20
    assert "--service-token-file" in error(token_file=token) and token not in error(token_file=token)
    (tmp_path / "wide").write_text(token, encoding="utf-16")
    assert "not UTF-8" in error(token_file=tmp_path / "wide")
    assert "neither a file nor a query id" in run_firn("profile", QUERY_ID[:-1], *login, check=False).stderr


@pytest.mark.parametrize("command", [("analyze", "--fetch"), ("profile", QUERY_ID)])
def test_without_a_login_the_flags_are_named(command):
    assert "--upstream and --service-user" in run_firn(*command, check=False).stderr


def test_the_ledger_gives_hot_spots(firn):
    with connect(firn) as connection:
        sql = dbt(shop.LATEST_ORDERS, "model.shop.latest")
        ids = [connection.cursor().execute(sql).sfqid for _ in range(3)]
    shape = firn.statement(ids[-1])["shape"]
    firn.stop()
    report = json.loads(run_firn("analyze", "--state", firn.state, "--json").stdout)
    (spot,) = (spot for spot in report["shapes"] if spot["name"] == shape)
    assert spot["runs"] == 3 and "qualify_dedup" in spot["rules"]
    assert [team["name"] for team in report["teams"]] == ["BI"]
    assert "dbt model.shop.latest" in [origin["name"] for origin in report["origins"]]
    assert report["findings"] == [] and len(report["skipped"]) == 20
