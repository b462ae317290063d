"""What a generated expression may name, and the expressions themselves."""

import random
from dataclasses import dataclass, field

from tests.rules.generator.tables import is_text


@dataclass
class Relation:
    sql: str
    columns: list[str]
    most_rows: int
    # Columns that are a key, or only look like one: a tempting join condition either way.
    key: list[str] = field(default_factory=list)
    ranks: list[str] = field(default_factory=list)


@dataclass
class Source:
    alias: str
    relation: Relation
    is_read: bool = True


@dataclass
class Scope:
    rng: random.Random
    sources: list[Source] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)  # Every output name of the SELECT, chosen in advance.
    usable_aliases: list[str] = field(default_factory=list)
    outer: "Scope | None" = None

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def owners(self, name: str) -> int:
        return sum(name in source.relation.columns for source in self.sources)

    def readable(self, text: bool | None = None) -> list[tuple[Source, str]]:
        return [
            (source, name)
            for source in self.sources
            for name in source.relation.columns
            if source.is_read and text in (None, is_text(name))
        ]

    def spell(self, source: Source, name: str) -> str:
        written = self.rng.choice([name, name, name, name.upper(), f'"{name.upper()}"'])
        return written if self.owners(name) == 1 and self.chance(0.55) else f"{source.alias}.{written}"

    def column(self, text: bool = False) -> str:
        choices = self.readable(text)
        if not choices:
            return "'1'" if text else "coalesce(1, 2)"
        return self.spell(*self.rng.choice(choices))

    def outer_column(self) -> str:
        """A correlated name, bare if nothing nearer would capture it."""
        choices = self.outer.readable(text=False) if self.outer else []
        if not self.outer or not choices:
            return "1"
        source, name = self.rng.choice(choices)
        if (
            not self.owners(name)
            and name not in self.aliases
            and self.outer.owners(name) == 1
            and self.chance(0.6)
        ):
            return name
        return f"{source.alias}.{name}" if all(own.alias != source.alias for own in self.sources) else "2"

    def number(self, depth: int = 1) -> str:
        roll = self.rng.random()
        if roll < 0.1 and self.usable_aliases:
            return self.rng.choice(self.usable_aliases)
        if roll < 0.55 or depth == 0:
            return self.column()
        left, right = self.number(depth - 1), self.number(depth - 1)
        return self.rng.choice(
            [
                f"{left} + {right}",
                f"{left} % 2",
                f"coalesce({left}, {right})",
                f"{left}::int",
                f"cast({left} as bigint)",
                f"case when {self.test(0)} then {left} else 7 end",
            ]
        )

    def test(self, depth: int = 1) -> str:
        value, constant = self.number(0), self.rng.randrange(3)
        choices = [
            f"{value} >= {constant}",
            f"{value} <> {constant}",
            f"{value} is not null",
            f"{value} between 0 and {constant + 1}",
            f"{value} in (0, 1, {constant})",
            f"{value} is distinct from {self.number(0)}",
        ]
        if depth:
            choices += [f"({self.test(0)} or {self.test(0)})", f"not ({value} = {constant})"]
        return self.rng.choice(choices)

    def total_order(self) -> str:
        """Sort keys under which only identical rows tie, so that the result does not depend on the plan."""
        keys = [f"{source.alias}.{name}" for source, name in self.readable()]
        self.rng.shuffle(keys)
        return ", ".join(key + self.rng.choice(["", " desc"]) for key in keys)

    def rank(self, partition: list[str], function: str = "") -> str:
        function = function or self.rng.choice(["row_number", "rank", "dense_rank"])
        order = self.total_order() if function == "row_number" else self.column()
        keys = f"partition by {', '.join(partition)} " if partition else ""
        return f"{function}() over ({keys}order by {order})"

    def guarded_window(self) -> str:
        """A window under a test on NULL that may or may not make its NULL partition moot."""
        # No key is repeated: DuckDB 1.5 mixes up PARTITION BY k, k with another window's PARTITION BY k, m.
        source, name = self.rng.choice(self.readable())
        key = self.spell(source, name)
        tested = self.spell(source, name) if self.chance(0.85) else self.column()
        others = [self.spell(*other) for other in self.readable() if other[1] != name]
        keys = (
            ", ".join(self.rng.sample([key, self.rng.choice(others)], 2))
            if others and self.chance(0.5)
            else key
        )
        window = self.rng.choice(
            [
                f"count(*) over (partition by {keys})",
                f"sum({self.column()}) over (partition by {keys})",
                self.rank([keys], "rank"),
            ]
        )
        test = f"{tested} is {self.rng.choice(['null', 'not null', 'not null'])}"
        other = self.test(0)
        test = self.rng.choice(
            [test, test, test, f"{test} and {other}", f"{other} or {test}", f"not ({test} or {other})"]
        )
        return self.rng.choice(
            [
                f"iff({test}, {window}, 0)",
                f"iff({test}, 0, {window})",
                f"case when {test} then {window} end",
                f"case when {test} then -1 when {other} then 5 else {window} end",
            ]
        )
