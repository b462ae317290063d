"""Advice, and SQL to paste, must not change what a job means."""

import pytest

from examples.analyze.history import DAY, GB, HOUR, History, dbt_test, written
from tests.advisor.running import analyze

BIG = written(200_000_000)
OPT_OUTS = "from contacts c left join opt_outs o on o.email = c.email"
POOR_SCAN = {"partitions_total": 20_000, "partitions_scanned": 19_000}


@pytest.fixture
def history():
    return History()


def findings(history, kind):
    return [finding for finding in analyze(history.csv())["findings"] if finding["kind"] == kind]


@pytest.mark.parametrize("keys", ["c.country, c.id", "c.id::text", "coalesce(c.id, 0)"])
def test_a_window_keeps_its_present_keys(history, keys):
    history.daily(f"select sum(n) over (partition by {keys}) from o left join c on c.id = o.id", HOUR, 600)
    (finding,) = findings(history, "skewed_window")
    assert "PARTITION BY <the present keys>, IFF(c.id IS NULL" in finding["sql"]


@pytest.mark.parametrize(
    ("query", "fires"),
    [
        (f"select c.email, o.reason {OPT_OUTS} where c.is_active", True),
        (f"with j as (select c.email, c.kind, o.reason {OPT_OUTS}) select * from j where kind = 1", True),
        (
            f"with j as (select c.email, o.email as out {OPT_OUTS}) select email from j where out is null",
            False,
        ),
        (f"select * from (select c.email, o.email is null as may {OPT_OUTS}) where may", False),
        (f"select a from (select c.a, o.b {OPT_OUTS} union all select a, b from x) where b is null", False),
        (f"select c.email, o.email as gone {OPT_OUTS} where gone is null", False),
        (f"select c.email {OPT_OUTS} group by 1 having count(o.email) = 0", False),
        (f"select c.email {OPT_OUTS} join reasons r on r.id = o.reason", False),
    ],
)
def test_a_table_that_decides_the_rows_is_no_weak_dependency(history, query, fires):
    history.daily("create or replace table opt_outs as select * from raw where x", HOUR, 900)
    history.daily(f"create or replace table mailing as {query}", HOUR + 1000, 60)
    assert bool(findings(history, "weak_dependency")) == fires


def test_nor_is_one_that_is_empty_while_it_loads(history):
    history.daily("truncate opt_outs", HOUR - 10, 1)
    history.daily("insert into opt_outs select * from raw where x", HOUR, 900)
    history.daily(f"create or replace table mailing as select c.email, o.reason {OPT_OUTS}", HOUR + 1000, 60)
    assert not findings(history, "weak_dependency")


def test_fewer_columns_are_taken_from_the_query_and_not_out_of_it(history):
    columns = ", ".join(f"c{n}" for n in range(20))
    history.daily(f"create or replace table t as select distinct {columns} from s", HOUR, 300, **BIG)
    history.by_people("select sum(c1) from t")
    (finding,) = findings(history, "unused_columns")
    assert finding["sql"].startswith("SELECT C1,") and finding["sql"].endswith("FROM (<the present query>)")


@pytest.mark.parametrize("condition", ["ts::date = current_date - 1", "day = '2026-03-1{}'"])
def test_a_table_that_may_be_all_new_each_day_gets_a_warning_and_no_saving(history, condition):
    for day in range(7):
        history.add(
            f"create or replace table t as select * from s where {condition.format(day)}",
            day * DAY,
            600,
            rows_inserted=10**8,
        )
    (finding,) = findings(history, "full_refresh")
    assert finding["monthly_saving_credits"] is None and "leave it as it is" in finding["evidence"][-1]


def test_an_id_of_the_run_is_no_moving_filter(history):
    for day in range(7):
        query = f"with a as (select * from s where x) select *, 'run {day}' as invocation_id from a"
        history.add(f"create or replace table t as {query}", day * DAY, 600, rows_inserted=10**8)
    (finding,) = findings(history, "full_refresh")
    assert finding["monthly_saving_credits"] is not None


def test_a_rolling_window_goes_on_losing_its_old_rows(history):
    history.daily(
        "create or replace table t as select * from s where ts > current_date - 90", HOUR, 600, **BIG
    )
    (finding,) = findings(history, "full_refresh")
    assert "DELETE FROM SHOP.CORE.T" in finding["sql"]


def test_a_clustering_key_is_added_to_the_present_one(history):
    history.add("alter table t cluster by (day)", 0, 1)
    history.by_people("select * from t where user_id = 5", **POOR_SCAN)
    history.by_people(
        "select * from snowflake.account_usage.query_history where user_name = 'A'", **POOR_SCAN
    )
    (finding,) = findings(history, "clustering_key")
    assert "Keep DAY first" in finding["sql"] and "CLUSTER BY (<the present key>, <USER_ID" in finding["sql"]


@pytest.mark.parametrize(("growth", "repeats"), [(0, True), (1, False)])
def test_a_table_that_grows_unseen_has_changed(history, growth, repeats):
    history.add("delete from t where id = 3", 0, 1)
    test = dbt_test("select id from t where id is null", "not_null_t_id")
    history.every(4 * HOUR, test, HOUR, 60, bytes_scanned=lambda n: (10 + n * growth) * GB)
    (finding,) = findings(history, "costly_tests")
    assert ("had not changed" in " ".join(finding["evidence"])) == repeats


@pytest.mark.parametrize("start", ["dateadd(month, -1, current_date)", "current_date - interval '1 year'"])
def test_a_window_of_months_overlaps_a_daily_insert(history, start):
    history.daily(f"insert into t select * from s where ts >= {start}", rows_inserted=1000)
    assert findings(history, "repeated_insert")
