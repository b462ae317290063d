"""Writes the synthetic sample: two weeks of an imagined shop. Every statement and figure is made up.

python3 -m examples.analyze.make_sample
"""

import gzip
import json
from pathlib import Path
from typing import Any

from examples.analyze.history import DAY, GB, HOUR, MINUTE, History, dbt, dbt_test, written

SAMPLE = Path(__file__).with_name("synthetic-query-history.csv.gz")


def loader(warehouse: str) -> dict[str, Any]:
    return {
        "user_name": "LOADER",
        "role_name": "LOADER",
        "warehouse_name": warehouse,
        "warehouse_size": "X-Small",
    }


def metabase(sql: str, dashboard: int) -> str:
    return f"{sql}\n\n-- {json.dumps({'client': 'Metabase', 'dashboardId': dashboard, 'userId': 42})}"


def model(name: str, query: str) -> str:
    return dbt(f"create or replace transient table shop.core.{name} as (\n{query}\n)", f"model.shop.{name}")


def add_healthy_work(history: History) -> None:
    """A load, a dbt run and some dashboards, with nothing to find in them."""
    for warehouse in ("TRANSFORM_WH", "BULK_WH"):
        history.add(f"alter warehouse {warehouse} set auto_suspend = 60", 0, 0.1)
    history.every(
        HOUR,
        "copy into raw.orders from @raw.exports/orders/",
        0,
        25,
        rows_inserted=40_000,
        **loader("BULK_WH"),
    )
    steps = [
        (model("customers", "select id, name, region from raw.customers where not is_test"), 20),
        (dbt_test("select id from shop.core.customers where id is null", "not_null_customers_id"), 1),
        (
            dbt(
                "create or replace temporary view shop.core.orders__dbt_tmp as (\n"
                "select o.id, o.total, o.ordered_at, c.region\n"
                "from raw.orders o left join shop.core.customers c on c.id = o.customer_id\n"
                "where o.ordered_at > (select max(ordered_at) from shop.core.orders))",
                "model.shop.orders",
            ),
            0.3,
        ),
        (
            dbt(
                "merge into shop.core.orders d using shop.core.orders__dbt_tmp s on d.id = s.id\n"
                "when not matched then insert values (s.id, s.total, s.ordered_at, s.region)",
                "model.shop.orders",
            ),
            400,
        ),
        (
            model(
                "revenue",
                "select region, ordered_at::date as day, sum(total) as total from orders group by all",
            ),
            90,
        ),
    ]
    for midnight in history.midnights():
        at: float = midnight + 30 * MINUTE
        for sql, seconds in steps:
            at = history.add(sql, at + 1, history.about(seconds), rows_inserted=90_000, rows_produced=90_000)
    by_region = (
        "with r as (select * from revenue)\nselect region, sum(total) from r"
        " where day > '2026-01-01' group by 1"
    )
    history.by_people(metabase(by_region, 3), 40)
    looker = '\n-- Looker Query Context \'{"user_id":42,"history_slug":"0a1b"}\''
    history.by_people("select name from customers where region = 'north'" + looker, 15)


def add_costly_models(history: History) -> None:
    """One dbt run, in which each model starts when the one before it ends."""
    wide = ",\n  ".join(f"sum(e.metric_{n}) as metric_{n}" for n in range(1, 41))
    spill = {"bytes_spilled_to_local_storage": 180 * GB, "bytes_spilled_to_remote_storage": 35 * GB}
    models: list[tuple[str, str, int, int, dict[str, int]]] = [
        (
            "stg_clicks",
            "select id as click_id, ts::timestamp as clicked_at from raw.clicks",
            700,
            900_000_000,
            {},
        ),
        (
            "legacy_sessions",
            "select visitor, count(*) as views from raw.views group by 1",
            600,
            4_000_000,
            {},
        ),
        ("legacy_funnel", "select views, count(*) as visitors from legacy_sessions group by 1", 200, 900, {}),
        (
            "order_lines",
            "select l.id, l.amount, p.category\nfrom raw.lines l join raw.products p on p.id = l.product_id",
            1900,
            600_000_000,
            {},
        ),
        (
            "customer_metrics",
            f"select e.customer_id,\n  {wide}\nfrom raw.metrics e group by 1",
            800,
            3_000_000,
            {},
        ),
        (
            "retention",
            "with visits as (\n  select v.visitor, v.week, count(*) as n\n"
            "  from raw.views v join raw.devices d on d.id = v.device_id group by 1, 2)\n"
            "select a.week, count(b.visitor) as returned\n"
            "from visits a join visits b on b.visitor = a.visitor and b.week = a.week + 1 group by 1",
            2200,
            300,
            spill,
        ),
        (
            "first_touch",
            "select v.id, row_number() over (partition by u.account_id order by v.seen_at) as touch\n"
            "from raw.views v left join raw.users u on u.cookie = v.cookie",
            1100,
            5_000_000,
            {},
        ),
        (
            "delivery_distance",
            "select id, 12742 * asin(sqrt(pow(sin(radians(lat2 - lat1) / 2), 2)\n"
            "  + cos(radians(lat1)) * cos(radians(lat2)) * pow(sin(radians(lon2 - lon1) / 2), 2)))"
            " as km\n"
            "from raw.deliveries",
            420,
            2_000_000,
            {},
        ),
        (
            "product_scores",
            "select product_id, avg(stars) as score from raw.reviews group by 1",
            900,
            80_000,
            {},
        ),
        (
            "catalog",
            "select p.id, p.name, s.score"
            " from raw.products p left join product_scores s on s.product_id = p.id",
            60,
            90_000,
            {},
        ),
    ]
    large = {"warehouse_size": "2X-Large", "bytes_scanned": 120 * GB}
    for day, midnight in enumerate(history.midnights()):
        at: float = midnight + 2 * HOUR
        for name, query, seconds, rows, figures in models:
            size = {column: figure(day) for column, figure in written(rows).items()}
            at = history.add(model(name, query), at + 1, history.about(seconds), **large, **size, **figures)
        for column in ("id", "amount", "category"):
            for test, check in (
                ("not_null", "where {0} is null"),
                ("unique", "group by 1 having count(*) > 1"),
            ):
                sql = f"select {column} from shop.core.order_lines {check.format(column)}"
                at = history.add(
                    dbt_test(sql, f"{test}_order_lines_{column}"), at + 1, history.about(70), **large
                )
    for number, table in enumerate(
        ("stg_clicks", "order_lines", "retention", "first_touch", "delivery_distance")
    ):
        history.by_people(metabase(f"select * from {table} limit 500", 10 + number), 3)
    history.by_people(metabase("select name, score from catalog", 20))
    history.by_people(metabase("select customer_id, metric_1, metric_2 from customer_metrics", 21))


def add_costly_dashboards(history: History) -> None:
    scores = ", ".join(f"iff(a.usage_{n} > {n}, 1, 0) as flag_{n}" for n in range(1, 25))
    history.add(
        f"create or replace view account_health as select a.id, {scores} from raw.accounts a", 60, 0.4
    )
    history.by_people(metabase("select id, flag_1, flag_2 from account_health", 30), 10, 12)
    history.by_people(
        metabase(
            "with events as (select * from raw.events)\n"
            "select kind, count(*) from events where happened_at >= '2026-03-01' group by 1",
            31,
        ),
        30,
        75,
        partitions_scanned=46_000,
        partitions_total=48_000,
        bytes_scanned=300 * GB,
    )


def add_wasteful_loads(history: History) -> None:
    copy = "copy into raw.{0} from @raw.exports/{0}/"
    history.every(5 * MINUTE, copy.format("views"), 0, 12, rows_inserted=60_000, **loader("STREAM_WH"))
    history.every(
        HOUR,
        copy.format("refunds"),
        20 * MINUTE,
        3,
        rows_inserted=lambda n: 0 if n % 12 else 300,
        **loader("BULK_WH"),
    )
    history.every(
        HOUR,
        "merge into suppliers t using raw.suppliers s on t.id = s.id "
        "when matched and t.name <> s.name then update set name = s.name",
        40 * MINUTE,
        30,
        rows_updated=lambda n: 0 if n % 20 else 15,
    )
    history.every(
        6 * HOUR, "insert into stock_levels select sku, units from raw.stock", 0, 45, rows_inserted=700_000
    )
    for midnight in history.midnights():
        at = history.add("truncate table raw.stores", midnight + 22 * HOUR, 0.4, **loader("BULK_WH"))
        for n in range(60):
            sql = f"insert into raw.stores (id, city) values ({n}, 'city {n}')"
            at = history.add(sql, at + 0.1, history.about(1), rows_inserted=1, **loader("BULK_WH"))
        at = midnight + 23 * HOUR + 5 * MINUTE
        for n in range(40):
            sql = f"update raw.tickets set state = 'closed' where id = {n}"
            at = history.add(sql, at + 0.1, history.about(1.2), rows_updated=1, **loader("BULK_WH"))
            at = history.add("commit", at + 0.1, 0.2, **loader("BULK_WH"))


def add_scheduled_tasks(history: History) -> None:
    tasks = {
        "user_name": "SYSTEM",
        "role_name": "FINANCE",
        "warehouse_name": "FINANCE_WH",
        "warehouse_size": "X-Small",
    }
    history.add("alter warehouse finance_wh set auto_suspend = 900", 0, 0.1)
    history.every(20 * MINUTE, "select max(paid_at) from raw.payments", 0, 2, **tasks)
    invoices = "create or replace table invoices as select id, sum(amount) as due from raw.charges group by 1"
    history.every(DAY, invoices, 5 * HOUR, 300, **written(200_000), **tasks)
    ageing = (
        "create or replace table ageing as select due > 0 as is_open, count(*) as n from invoices group by 1"
    )
    history.every(DAY, ageing, 6 * HOUR, 40, **written(2), **tasks)
    history.by_people("select * from ageing", role_name="FINANCE")


def sample() -> History:
    history = History(days=14)
    for add in (
        add_healthy_work,
        add_costly_models,
        add_costly_dashboards,
        add_wasteful_loads,
        add_scheduled_tasks,
    ):
        add(history)
    return history


if __name__ == "__main__":
    SAMPLE.write_bytes(gzip.compress(sample().csv().encode(), mtime=0))
