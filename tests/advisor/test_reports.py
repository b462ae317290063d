import gzip
import json
import os
import subprocess
from html.parser import HTMLParser

import pytest
import yaml

from examples.analyze.history import GB, HOUR, History, dbt, written
from examples.analyze.make_sample import SAMPLE, add_healthy_work, sample
from tests.advisor.running import analyze, found
from tests.harness.firn import ROOT, firn_binary, run_firn

OPERATORS = SAMPLE.with_name("synthetic-operator-stats.csv")
HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)>'\x1b[2J"


@pytest.fixture(scope="module")
def report():
    return json.loads(run_firn("analyze", SAMPLE, "--json").stdout)


def test_the_sample_is_what_its_script_makes():
    is_current = gzip.decompress(SAMPLE.read_bytes()).decode() == sample().csv()
    assert is_current, "run: python3 -m examples.analyze.make_sample"


def test_the_sample_shows_what_was_planted_and_nothing_else(report):
    planted = {
        "unused_table": ["CORE.LEGACY_SESSIONS", "CORE.LEGACY_FUNNEL"],
        "weak_dependency": ["CORE.PRODUCT_SCORES"],
        "full_refresh": ["CORE.ORDER_LINES", "CORE.STG_CLICKS"],
        "unused_columns": ["CORE.CUSTOMER_METRICS"],
        "light_copy": ["CORE.STG_CLICKS"],
        "wide_view": ["CORE.ACCOUNT_HEALTH"],
        "heavy_cte": ["CORE.RETENTION"],
        "spill": ["CORE.RETENTION"],
        "skewed_window": ["CORE.FIRST_TOUCH"],
        "clustering_key": ["RAW.EVENTS"],
        "builtin_function": ["CORE.DELIVERY_DISTANCE"],
        "costly_tests": ["CORE.ORDER_LINES"],
        "repeated_insert": ["CORE.STOCK_LEVELS"],
        "trickle_dml": ["RAW.TICKETS"],
        "frequent_load": ["RAW.VIEWS"],
        "truncate_reload": ["RAW.STORES"],
        "clock_chained": ["CORE.AGEING"],
        "polling_copy": ["RAW.REFUNDS"],
        "empty_runs": ["CORE.SUPPLIERS"],
    }
    expected = {(kind, f"SHOP.{name}") for kind, names in planted.items() for name in names}
    assert found(report) == expected | {("idle_warehouse", "FINANCE_WH"), ("idle_warehouse", "STREAM_WH")}


def test_each_finding_is_complete_ranked_and_documented(report):
    manual = (ROOT / "docs" / "analyze.md").read_text()
    ranks = []
    for finding in report["findings"]:
        assert all(finding[part] for part in ("evidence", "assumption", "advice", "trade_off", "sql"))
        assert f"| `{finding['kind']}` |" in manual
        if finding["monthly_saving_credits"] is not None:
            ranks.append(
                finding["monthly_saving_credits"] / {"low": 1, "medium": 3, "high": 6}[finding["effort"]]
            )
    assert ranks == sorted(ranks, reverse=True)


def test_hot_spots_add_up_to_the_bill(report):
    for group in ("warehouses", "teams", "origins", "shapes"):
        credits = sum(spot["monthly_credits"] for spot in report[group])
        assert credits == pytest.approx(report["monthly_credits"], abs=0.1)
    assert {"metabase dashboard 31", "dbt model.shop.retention", "looker"} <= {
        o["name"] for o in report["origins"]
    }
    assert 0 < report["monthly_rewritable_credits"] < report["monthly_credits"]


def test_a_healthy_workload_gives_no_findings():
    history = History(days=14)
    add_healthy_work(history)
    assert analyze(history.csv())["findings"] == []


def test_starter_policies_pass_the_check_and_overwrite_nothing(tmp_path):
    run_firn("analyze", SAMPLE, "--policies", tmp_path)
    assert 'roles: ["REPORTER"]' in (tmp_path / "reporter.yaml").read_text()
    run_firn("policy", "check", tmp_path)
    assert "not empty" in run_firn("analyze", SAMPLE, "--policies", tmp_path, check=False).stderr


def test_each_role_gets_a_starter_policy_or_is_counted(tmp_path):
    roles = ["Data Eng", "DATA_ENG", "SALES$RO", "DEFAULT", "RÉSEAU", "../UP"]
    history = History()
    for role in [*roles, "ALL*", "A, B", 'A"B']:
        history.daily("select a from (select a, b from t)", HOUR, 60, role_name=role)
    warning = run_firn("analyze", "-", "--policies", tmp_path, stdin=history.csv()).stderr
    assert "3 roles that a rule would touch" in warning
    policies = [yaml.safe_load(file.read_text()) for file in tmp_path.iterdir()]
    assert sorted(each["match"]["roles"][0] for each in policies if "match" in each) == sorted(roles)
    run_firn("policy", "check", tmp_path)


def every_output(history, folder):
    flags = ("--details", "--html", folder / "report.html", "--policies", folder / "policies")
    terminal = run_firn("analyze", "-", *flags, stdin=history.csv()).stdout
    files = {path.name: path.read_text() for path in folder.rglob("*.*")}
    return {"terminal": terminal, "json": json.dumps(analyze(history.csv())), **files}


def test_no_literal_comment_or_person_reaches_a_report(tmp_path):
    history = History()
    private = {"user_name": "SECRET_USER", "query_tag": "secret tag", "bytes_spilled_to_remote_storage": GB}
    for sql in (
        "create or replace table t as with c as (select k, count(*) n from a "
        "where m = 'secret' and p = 987654321 group by 1) select * from c join c d using (k) -- secret",
        "insert into u select id, $$secret$$ from a /* secret */",
        "copy into v from @stage/secret/ credentials = (aws_secret_key = 'x')",
        "alter user secret_user set password = secret",
        "select * from a where note = 'secret, cut sho",
        "select * from user$secret.public.notes",
        dbt("select 1 from a", "test.shop.accepted_values_a_m__secret.1f"),
    ):
        history.daily(sql, HOUR, 900, **private)
    history.daily("select 2 from a", role_name="USER$SECRET")
    for name, text in every_output(history, tmp_path).items():
        assert "secret" not in text.lower() and "987654321" not in text, name


def test_hostile_names_stay_text(tmp_path):
    history = History()
    names = {"role_name": "../" + HOSTILE, "warehouse_name": HOSTILE, "query_id": HOSTILE}
    history.daily(
        f'create or replace table "{HOSTILE}" as select * from a', HOUR, 900, **written(10**8), **names
    )
    outputs = every_output(history, tmp_path)
    elements = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: elements.extend([tag, *dict(attributes)])
    parser.feed(outputs["report.html"])
    assert not {"script", "img", "onerror", "src"} & set(elements)
    assert "&lt;script&gt;" in outputs["report.html"] and "\x1b" not in outputs["terminal"]
    assert ("unused_table", f'SHOP.CORE."{HOSTILE}"') in found(json.loads(outputs["json"]))
    assert set(outputs) == {"terminal", "json", "report.html", "default.yaml"}


def test_profile():
    join, scan, *rest = json.loads(run_firn("profile", OPERATORS, "--json").stdout)["operators"]
    assert (join["type"], join["time_share"], join["remote_spill_bytes"]) == ("Join", 0.62, 35 * GB)
    assert "22 times as many rows" in join["remarks"][1]
    assert scan["detail"] == "SHOP.RAW.VIEWS" and "reads 98%" in scan["remarks"][0]
    assert not any(operator["remarks"] for operator in rest)
    text = run_firn("profile", OPERATORS).stdout
    assert "11,800 of 12,000" in text and "Atlantis" not in text


def test_profile_takes_the_first_of_a_repeated_key():
    key = '""bytes_spilled_remote_storage""'
    repeated = OPERATORS.read_text().replace(key, f"{key}: 7, {key}")
    join, *_ = json.loads(run_firn("profile", "-", "--json", stdin=repeated).stdout)["operators"]
    assert join["remote_spill_bytes"] == 7


def test_profile_without_times_names_no_hot_operator_and_lists_a_repeated_row_once():
    text = run_firn("profile", "-", stdin="OPERATOR_ID,OPERATOR_TYPE\n0,Result\n0,Result\n").stdout
    assert "1 operator\n" in text and "Unknown: no operator has a share" in text and "0% of" not in text


def test_profile_refuses_a_mix_of_queries():
    mixed = OPERATORS.read_text().replace("synthetic-000001", "another", 1)
    assert "more than one query" in run_firn("profile", "-", stdin=mixed, check=False).stderr


def test_files_are_written_even_if_nobody_reads_the_summary(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    flags = ["--html", tmp_path / "report.html", "--policies", tmp_path / "policies"]
    subprocess.run([firn_binary(), "analyze", SAMPLE, *flags], stdout=writing, check=False)
    os.close(writing)
    assert (tmp_path / "report.html").exists() and any((tmp_path / "policies").iterdir())


def test_an_adaptive_warehouse_gets_no_price_and_no_advice_on_its_size():
    def report(size):
        history = History()
        history.every(300, "select * from a", warehouse_size=size, bytes_spilled_to_remote_storage=GB)
        return analyze(history.csv())

    assert {each["kind"] for each in report("Small")["findings"]} == {"idle_warehouse", "spill"}
    adaptive = report("ADAPTIVE")
    assert (adaptive["findings"], adaptive["monthly_credits"]) == ([], 0)
    assert "adaptive warehouses" in str(adaptive["limits"])


@pytest.mark.parametrize(("size", "kinds"), [("Small", ["spill"]), ("ADAPTIVE", [])])
def test_one_grave_spill_counts_only_on_a_warehouse_that_has_a_size(size, kinds):
    history = History()
    history.add("select * from a", 0, HOUR, warehouse_size=size, bytes_spilled_to_remote_storage=GB)
    assert [each["kind"] for each in analyze(history.csv())["findings"]] == kinds


def sql_of(history, kind):
    (finding,) = (each for each in analyze(history.csv())["findings"] if each["kind"] == kind)
    return finding["sql"]


def test_the_task_for_an_idle_merge_waits_for_each_source_and_keeps_the_merge():
    history = History()
    source = "select id, sum(x) as x from a join b using (id) group by id"
    history.every(
        HOUR, f"merge into t using ({source}) s on t.id = s.id when matched then update set x = s.x"
    )
    sql = sql_of(history, "empty_runs")
    assert (sql.count("SYSTEM$STREAM_HAS_DATA"), sql.count("WHERE 0 = 1")) == (2, 2)
    assert "<the MERGE as now>" in sql and "USING" not in sql


@pytest.mark.parametrize(("source", "quote"), [("s", "$$"), ("s$$x", "'")])
def test_the_block_of_a_task_is_one_string_whatever_its_names(source, quote):
    history = History()
    history.every(HOUR, f"merge into t using {source} s on t.id = s.id when matched then update set x = s.x")
    _, block = sql_of(history, "empty_runs").split("EXECUTE IMMEDIATE ")
    assert block.startswith(quote) and block.count(quote) == 2


def test_the_table_for_a_heavy_cte_hides_no_table_of_its_name():
    history = History()
    cte = "with orders as (select k, sum(n) as n from orders group by k)"
    history.daily(
        f"{cte} select * from orders a join orders b on a.k = b.k + 1",
        HOUR,
        600,
        bytes_spilled_to_remote_storage=GB,
    )
    assert "TEMPORARY TABLE ORDERS_CTE AS" in sql_of(history, "heavy_cte")


@pytest.mark.parametrize(("source", "cautions"), [("clicks", True), ("d.raw.clicks", False)])
def test_a_view_in_place_of_a_copy_must_name_its_source_in_full(source, cautions):
    history = History()
    history.daily(
        f"create or replace table d.core.t as select a as b from {source}", HOUR, 900, **written(10**8)
    )
    history.daily("select b from d.core.t", 3 * HOUR, 5)
    assert ("its own schema" in sql_of(history, "light_copy")) == cautions
