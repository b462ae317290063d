"""What the demo prints."""

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from demo.comparison import Answer, Comparison
from demo.diff import render_diff

ROWS_SHOWN_ON_MISMATCH = 5


class Display:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False)
        self._console.width = min(self._console.width, 110) if self._console.is_terminal else 110

    def introduction(
        self, firn_url: str, warehouse_url: str, tables: dict[str, int], teams: list[str]
    ) -> None:
        self.heading("firn demo")
        self.block(
            "Snowflake's own Python connector sends each statement twice over TLS: straight to the "
            "warehouse, and through firn. The warehouse is a stand-in that speaks Snowflake's protocol "
            "and runs the SQL on DuckDB."
        )
        self.facts(
            firn=firn_url,
            warehouse=warehouse_url,
            data=", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in tables.items()),
            policies="\n".join(teams),
        )

    def statement(self, number: int, total: int, comparison: Comparison) -> None:
        log = comparison.log
        self.heading(f"{number}/{total}  {comparison.statement.title}")
        self.block(Text(comparison.statement.story, "italic"))
        self.block(render_diff(comparison.statement.sql, comparison.sent))
        fingerprints = log["fingerprint_before"]
        if comparison.rules_applied:
            fingerprints += f" → {log['fingerprint_after']}"
        self.facts(
            team=f"{log['team']} ({log['mode']})",
            firn=_decision(comparison),
            fingerprint=fingerprints,
            result=_verdict(comparison),
        )
        if log["hint"]:
            self.facts(hint=_hint(comparison))
        if not comparison.same:
            self.facts(direct=_sample(comparison.direct), proxied=_sample(comparison.proxied))

    def summary(self, comparisons: list[Comparison], problems: list[str]) -> None:
        self.heading("Summary")
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column("Statement")
        table.add_column("Rules applied", style="cyan")
        table.add_column("Rows", justify="right")
        table.add_column("Same", justify="center")
        for each in comparisons:
            rules = ", ".join(each.rules_applied) or Text("none", "dim")
            table.add_row(each.statement.title, rules, f"{len(each.proxied.rows):,}", _tick(each.same))
        self.block(table)
        for problem in problems:
            self.block(Text(f"✗ {problem}", "bold red"))
        if not problems:
            rewritten = sum(bool(each.rules_applied) for each in comparisons)
            message = (
                f"✓ {rewritten} of {len(comparisons)} statements rewritten, and every result is the same."
            )
            self.block(Text(message, "bold green"))
        self.block(
            Text.assemble(
                "What a rewrite saves you can only be measured on Snowflake: see docs/rollout.md.\n",
                "Try your own SQL with  ",
                ("build/firn rewrite --diff --explain query.sql", "bold"),
            )
        )
        self._console.print()

    def heading(self, title: str) -> None:
        self._console.print()
        self._console.rule(Text(title, "bold"), align="left", style="blue")

    def block(self, content: RenderableType) -> None:
        self._console.print()
        self._console.print(Padding(content, (0, 0, 0, 2), expand=False))

    def facts(self, **facts: RenderableType) -> None:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", width=11)
        for name, value in facts.items():
            table.add_row(name, value)
        self.block(table)


def _decision(comparison: Comparison) -> Text:
    rules = Text(", ".join(comparison.log["rules"]), "cyan")
    if comparison.rules_applied:
        return Text.assemble("rewrote it with ", rules)
    if comparison.log["action"] == "fell_back":
        return Text("sent the original, because the rewrite did not compile", "yellow")
    return Text.assemble("sent it as written; would apply ", rules) if rules else Text("sent it as written")


def _hint(comparison: Comparison) -> str:
    log = comparison.log
    return (
        f"{log['hint']} ({log['hint_reason']}): ran on {comparison.ran_on}, not {log['warehouse']}\n"
        f"estimated effect {log['hint_credits']:+.2f} credits, counting 60 seconds to wake a warehouse"
    )


def _verdict(comparison: Comparison) -> Text:
    if not comparison.same:
        return Text("✗ differs from the direct connection's", "bold red")
    table = comparison.statement.writes
    rows = f"{len(comparison.proxied.rows):,} rows" + (f" in {table}" if table else "")
    order = ", in the same order" if comparison.statement.ordered else ""
    return Text.assemble(_tick(True), f" {rows}, the same as on the direct connection{order}")


def _tick(good: bool) -> Text:
    return Text("✓", "bold green") if good else Text("✗", "bold red")


def _sample(answer: Answer) -> str:
    lines = [", ".join(map(str, row)) for row in [answer.columns, *answer.rows[:ROWS_SHOWN_ON_MISMATCH]]]
    return "\n".join([*lines, f"({len(answer.rows):,} rows)"])
