"""Sets the scene, runs the workload, and judges the outcome."""

import tempfile
from pathlib import Path

from demo.comparison import Comparison, compare
from demo.display import Display
from demo.rollout import roll_out
from demo.workload import HERE, WORKLOAD
from tests.harness import Firn, connect, shop
from tests.warehouse import Warehouse

RULES = ["prune_projections", "inline_ctes", "qualify_dedup", "remove_unused_joins", "split_null_partitions"]
TABLES = ["customers", "orders", "shipment_updates", "page_views"]


def run_demo(warehouse: Warehouse, report: Path) -> int:
    """Returns the exit status. `warehouse` must be empty. The savings report is left at `report`."""
    display = Display()
    shop.add_users(warehouse)
    warehouse.run((HERE / "data.sql").read_text())
    sizes = {table: warehouse.run(f"select count(*) from shop.{table}")[0][0] for table in TABLES}
    policies = {file.stem: file.read_text() for file in sorted((HERE / "policies").glob("*.yaml"))}

    with tempfile.TemporaryDirectory(prefix="firn-demo-") as folder:
        catalog = Path(folder, "catalog.csv")
        with connect(warehouse) as connection:
            shop.export_catalog(connection, catalog)
        with Firn(warehouse, Path(folder), policies, flags={"--catalog": catalog}) as firn:
            teams = [", ".join(text.partition("warehouse:")[0].splitlines()) for text in policies.values()]
            display.introduction(firn.url, warehouse.url, sizes, teams)
            comparisons = []
            for number, statement in enumerate(WORKLOAD, 1):
                comparisons.append(compare(statement, warehouse, firn))
                display.statement(number, len(WORKLOAD), comparisons[-1])
        problems = find_problems(comparisons) or roll_out(warehouse, Path(folder), display, report)

    display.summary(comparisons, problems)
    return 1 if problems else 0


def find_problems(comparisons: list[Comparison]) -> list[str]:
    applied = {rule for comparison in comparisons for rule in comparison.rules_applied}
    differences = [f"The result differs: {each.statement.title}" for each in comparisons if not each.same]
    return differences + [f"The rule {rule} never applied." for rule in RULES if rule not in applied]
