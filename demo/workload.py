"""The statements of the demo. Their text is in workload/."""

from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Statement:
    file: str
    title: str
    story: str
    user: str = "ANALYST"
    writes: str | None = None  # The table whose rows are compared afterwards.
    ordered: bool = True

    @property
    def sql(self) -> str:
        return (HERE / "workload" / f"{self.file}.sql").read_text().strip()


WORKLOAD = [
    Statement(
        "wide_dataset",
        "Superset: revenue by channel",
        "The chart needs three columns of a wide virtual dataset. The rest, even a window, goes unread.",
    ),
    Statement(
        "unused_join",
        "Looker: customers by segment",
        "The tile shows nothing from this join, and it adds no rows: it is grouped by the join key.",
    ),
    Statement(
        "latest_version",
        "Tableau: where each shipment is now",
        "The textbook way to keep the latest version of each row takes one SELECT in Snowflake.",
        ordered=False,
    ),
    Statement(
        "two_periods",
        "Metabase: March against April",
        "Two readers with different filters share one CTE. Inlined, each can skip what it does not need.",
    ),
    Statement(
        "anonymous_visitors",
        "Sigma: paths through the site",
        "Anonymous views all fall into one NULL partition, on one worker, for a value that is thrown away.",
    ),
    Statement(
        "dbt_table",
        "dbt: the table customer_revenue",
        "Import CTEs and unread aggregates. A write is compiled first, and then sent once.",
        user="TRANSFORMER",
        writes="marts.customer_revenue",
        ordered=False,
    ),
    Statement(
        "dbt_merge",
        "dbt: the incremental model shipments",
        "The rules also reach the query inside a MERGE, which this team's policy gives a larger warehouse.",
        user="TRANSFORMER",
        writes="marts.shipments",
        ordered=False,
    ),
    Statement(
        "distinct_pairs",
        "A trap: buyers by channel",
        "Nothing reads customer_id, but DISTINCT counts by it. Dropping it would change every number.",
    ),
    Statement(
        "ad_hoc",
        "Another team: an ad hoc query",
        "This user falls under the default policy, which only logs what it would change.",
        user="GUEST",
    ),
]
