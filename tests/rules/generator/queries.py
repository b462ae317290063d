"""Random queries that are valid in both Snowflake and DuckDB, and whose rows do not depend on the plan.

They are dense in what the rules look for, and in near misses of it.
"""

import random
from dataclasses import dataclass

from tests.rules.generator.scope import Relation, Scope, Source
from tests.rules.generator.tables import NUMBER_NAMES, ROWS, TABLES, TEXT_NAMES, is_text

CTE_NAMES = ["p", "q", "r", "u", "w", "base", "t1", "t3"]  # The last two hide tables.
MOST_ROWS = 2500

Ctes = dict[str, Relation]


@dataclass
class Select:
    """A SELECT under construction."""

    scope: Scope
    ctes: Ctes
    depth: int
    from_clause: str
    most_rows: int


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def some(self, choices: list[str], least: int, most: int) -> list[str]:
        return self.rng.sample(choices, min(len(choices), self.rng.randint(least, most)))

    def statement(self) -> str:
        if self.chance(0.02):
            return self.over_shared_names()
        return self.query({}, self.rng.choice([1, 2, 2, 3]), with_chance=0.75).sql

    def over_shared_names(self) -> str:
        """A star that yields some names twice, whose reader uses them only for other things."""
        left, right, other = (self.rng.choice(list(TABLES)) for _ in range(3))
        right_text = right if self.chance(0.6) else f"(select {', '.join(TABLES[right])} from {right})"
        names = TABLES[left] + TABLES[right]
        once = [name for name in names if names.count(name) == 1 and not is_text(name)]
        read = self.rng.choice(once) if once else "1"
        borrowed = self.rng.choice([name for name in TABLES[other] if not is_text(name)])
        reader = self.rng.choice(
            [
                f"select {read} from j where {read} in (select {borrowed} from {other})",
                f"select {read} + 1 as {borrowed} from j order by {borrowed}",
            ]
        )
        return f"with j as (select * from {left} d, {right_text} e)\n{reader}"

    def query(self, ctes: Ctes, depth: int, with_chance: float = 0.12, keyed: bool = False) -> Relation:
        definitions = []
        if depth and self.chance(with_chance):
            ctes = dict(ctes)
            for name in self.some(CTE_NAMES, 1, 4):
                body = (
                    self.scan(ctes)
                    if self.chance(0.4)
                    else self.query(ctes, depth - 1, keyed=self.chance(0.25))
                )
                ctes[name], names = self.maybe_rename(body)
                definitions.append(f"{name}{names} as ({body.sql})")
        body = self.set_operation(ctes, depth) if self.chance(0.12) else self.select(ctes, depth, keyed)
        if definitions:
            body.sql = f"with {', '.join(definitions)}\n{body.sql}"
        return body

    def fresh_names(self, like: list[str]) -> list[str]:
        numbers, texts = self.rng.sample(NUMBER_NAMES, len(NUMBER_NAMES)), self.rng.sample(TEXT_NAMES, 2)
        return [texts.pop() if is_text(name) else numbers.pop() for name in like]

    def maybe_rename(self, relation: Relation) -> tuple[Relation, str]:
        if not self.chance(0.07):
            return relation, ""
        new = dict(zip(relation.columns, self.fresh_names(relation.columns), strict=True))
        key, ranks = [new[name] for name in relation.key], [new[name] for name in relation.ranks]
        return Relation(
            relation.sql, list(new.values()), relation.most_rows, key, ranks
        ), f" ({', '.join(new.values())})"

    def named_relation(self, ctes: Ctes, keyed: bool = False, cte_chance: float = 0.8) -> Relation:
        names = [name for name in ctes if ctes[name].key or not keyed]
        if names and self.chance(cte_chance):
            name = self.rng.choice(names + names[-1:])
            return Relation(name, ctes[name].columns, ctes[name].most_rows, ctes[name].key, ctes[name].ranks)
        table = self.rng.choice(list(TABLES))
        return Relation(
            f"public.{table}" if table in ctes or self.chance(0.2) else table, TABLES[table], ROWS
        )

    def scan(self, ctes: Ctes) -> Relation:
        source = self.named_relation(ctes, cte_chance=0.4)
        scope = Scope(self.rng, [Source(source.sql.split(".")[-1], source)])
        where = f" where {scope.test()}" if self.chance(0.4) else ""
        names = source.columns if self.chance(0.55) else self.some(source.columns, 2, 5)
        items = "*" if names is source.columns else ", ".join(names)
        key, ranks = [n for n in source.key if n in names], [n for n in source.ranks if n in names]
        return Relation(f"select {items} from {source.sql}{where}", names, source.most_rows, key, ranks)

    def source(self, scope: Scope, ctes: Ctes, depth: int, keyed: bool = False) -> tuple[Source, str]:
        taken = [source.alias for source in scope.sources]
        alias = self.rng.choice([name for name in ["d", "e", "f", "g", "p"] if name not in taken])
        if depth and self.chance(0.8 if keyed else 0.4):
            inner = self.query(ctes, depth - 1, keyed=keyed)
            relation, names = self.maybe_rename(inner)
            return Source(alias, relation), f"({inner.sql}) {alias}{names}"
        relation = self.named_relation(ctes, keyed)
        own_name = relation.sql.split(".")[-1]
        if own_name not in taken and self.chance(0.5):
            return Source(own_name, relation), relation.sql
        return Source(alias, relation), f"{relation.sql} as {alias}"

    def join_condition(self, scope: Scope, right: Source) -> str:
        names = right.relation.key or self.some(right.relation.columns, 1, 1)
        if len(names) > 1 and self.chance(0.15):
            names = names[1:]
        left = Scope(self.rng, [Source(s.alias, s.relation, s is not right) for s in scope.sources])
        terms = []
        for name in names:
            operator = self.rng.choice(["=", "=", "=", "=", "=", "is not distinct from", ">="])
            is_coerced = operator == "=" and is_text(name) and self.chance(0.4)
            terms.append(
                f"{scope.spell(right, name)} {operator} {left.column(is_text(name) and not is_coerced)}"
            )
        return self.rng.choice([" and "] * 9 + [" or "]).join(terms)

    def start_select(self, ctes: Ctes, depth: int, outer: Scope | None = None, keyed: bool = False) -> Select:
        scope = Scope(self.rng, outer=outer)
        first, text = self.source(scope, ctes, depth, keyed)
        scope.sources.append(first)
        most_rows = first.relation.most_rows
        for _ in range(self.rng.choice([0, 0, 0, 1, 1, 2])):
            kind = self.rng.choice(["join", "left join", "left join", "left join", "right join", "full join"])
            right, right_text = self.source(
                scope, ctes, depth, keyed=kind == "left join" and self.chance(0.7)
            )
            if (most_rows + 1) * right.relation.most_rows > MOST_ROWS:
                break
            most_rows = (most_rows + 1) * right.relation.most_rows
            shared = [name for name in right.relation.columns if scope.owners(name)]
            scope.sources.append(right)
            if len(scope.sources) == 2 and shared and self.chance(0.12):
                is_natural = self.chance(0.3)
                text += (
                    f"\nnatural {kind} {right_text}"
                    if is_natural
                    else f"\n{kind} {right_text} using ({shared[0]})"
                )
            else:
                text += f"\n{kind} {right_text} on {self.join_condition(scope, right)}"
            right.is_read = kind != "left join" or self.chance(0.4)
        return Select(scope, ctes, depth, f"\nfrom {text}", most_rows)

    def subquery_test(self, select: Select) -> str:
        inner = self.start_select(select.ctes, select.depth - 1, select.scope)
        scope = inner.scope
        body = f"{inner.from_clause} where {scope.column()} = {scope.outer_column()}"
        return self.rng.choice(
            [
                f"exists (select {self.rng.choice(['1', '*'])} {body})",
                f"not exists (select 1 {body})",
                f"{select.scope.column()} in (select {scope.column()} {inner.from_clause})",
                f"(select count(*) {body}) < 3",
            ]
        )

    def where(self, select: Select) -> str:
        scope = select.scope
        terms = [scope.test()] if self.chance(0.35) else []
        for source in scope.sources:
            if source.is_read and source.relation.ranks and self.chance(0.8):
                rank = scope.spell(source, self.rng.choice(source.relation.ranks))
                tests = [f"{rank} = 1", f"{rank} = 1", f"({rank} <= 2)", f"2 > {rank}", f"{rank} in (1, 3)"]
                terms.append(self.rng.choice(tests))
        if select.depth and select.most_rows < 400 and self.chance(0.15):
            terms.append(self.subquery_test(select))
        self.rng.shuffle(terms)
        return "\nwhere " + self.rng.choice([" and "] * 9 + [" or "]).join(terms) if terms else ""

    def select(self, ctes: Ctes, depth: int, keyed: bool = False) -> Relation:
        if keyed and self.chance(0.3):
            # It inherits its first source's key, which a join may spoil.
            return self.plain(self.start_select(ctes, depth, keyed=True))
        select = self.start_select(ctes, depth)
        if self.chance(0.5 if keyed else 0.15):
            return self.grouped(select)
        return self.deduplicated(select) if keyed else self.plain(select)

    def star(self, scope: Scope) -> tuple[list[str], list[str]]:
        """A star that yields no name twice, and its columns."""
        everything = [name for source in scope.sources for name in source.relation.columns]
        if len(set(everything)) == len(everything):
            text, names = "*", everything
            for source in scope.sources:
                source.is_read = True  # So that a ROW_NUMBER beside the star sorts by all that it yields.
        else:
            source = self.rng.choice([source for source in scope.sources if source.is_read])
            text, names = f"{source.alias}.*", list(source.relation.columns)
        if len(names) > 1 and len(scope.sources) == 1 and self.chance(0.15):
            text += f" exclude ({names.pop(self.rng.randrange(len(names)))})"
        return [text], names

    def plain(self, select: Select) -> Relation:
        scope = select.scope
        items, names = self.star(scope) if self.chance(0.35) else ([], [])
        has_star = bool(items)
        picked = self.rng.sample(scope.readable(), len(scope.readable()))[
            : 0 if has_star else self.rng.randint(1, 4)
        ]
        for source, name in picked:
            if name not in names:
                items.append(scope.spell(source, name))
                names.append(name)
        aliases = self.some([name for name in NUMBER_NAMES if name not in names], 0, 2)
        scope.aliases = names + aliases
        passed = {name for source in scope.sources for name in source.relation.ranks}
        ranks = [name for name in names if name in passed]
        key = [name for name in scope.sources[0].relation.key if name in names]
        # ROW_NUMBER tells identical rows apart, so a SELECT gets only one, and LIMIT sorts by it too.
        tie_breaker = ""
        for alias in aliases:
            roll = self.rng.random()
            if roll < 0.35:
                rank = scope.rank([scope.column()] if self.chance(0.8) else [], "rank" if tie_breaker else "")
                items.append(f"{rank} as {alias}")
                ranks.append(alias)
                if rank.startswith("row_number"):
                    tie_breaker = f", {scope.aliases.index(alias) + 1}"
            elif roll < 0.5:
                items.append(f"{scope.guarded_window()} as {alias}")
            else:
                items.append(f"{scope.number()} {self.rng.choice(['as ', ''])}{alias}")
                if not scope.owners(alias):
                    scope.usable_aliases.append(alias)
        is_distinct = self.chance(0.08)
        sql = f"select {'distinct ' * is_distinct}{', '.join(items)}{select.from_clause}{self.where(select)}"
        if self.chance(0.12):
            ordinals = ", ".join(
                str(n + 1) for n in self.rng.sample(range(len(scope.aliases)), len(scope.aliases))
            )
            order = ordinals if is_distinct or self.chance(0.4) else scope.total_order() + tie_breaker
            sql += f"\norder by {order}" + self.rng.choice([" limit 4", " limit 4", ""])
        return Relation(sql, scope.aliases, select.most_rows, scope.aliases if is_distinct else key, ranks)

    def pick_keys(self, scope: Scope) -> dict[str, str]:
        """Some readable columns by name, each with one way to spell it."""
        picked = self.rng.sample(scope.readable(), min(len(scope.readable()), self.rng.choice([1, 1, 2])))
        return {name: scope.spell(source, name) for source, name in picked}

    def deduplicated(self, select: Select) -> Relation:
        scope = select.scope
        keys = self.pick_keys(scope)
        scope.aliases = list(keys)
        tail = f"{select.from_clause}{self.where(select)}"
        if self.chance(0.4):
            return Relation(
                f"select distinct {', '.join(keys.values())}{tail}", list(keys), select.most_rows, list(keys)
            )
        partition = list(((self.pick_keys(scope) if self.chance(0.15) else {}) | keys).values())
        rank = scope.rank(partition, self.rng.choice(["row_number", "row_number", "row_number", "rank"]))
        if self.chance(0.25):
            scope.aliases += self.some([name for name in NUMBER_NAMES if name not in keys], 1, 1)
            sql = f"select {', '.join(keys.values())}, {rank} as {scope.aliases[-1]}{tail}"
            return Relation(sql, scope.aliases, select.most_rows, scope.aliases)
        test = self.rng.choice(["= 1", "= 1", "<= 1", "<= 2", "= 1 or true"])
        return Relation(
            f"select {', '.join(keys.values())}{tail}\nqualify {rank} {test}",
            list(keys),
            select.most_rows,
            list(keys),
        )

    def grouped(self, select: Select) -> Relation:
        scope = select.scope
        keys = self.pick_keys(scope) if self.chance(0.9) else {}
        items = {
            name: f"{text} % 2 as {name}" if not is_text(name) and self.chance(0.1) else text
            for name, text in keys.items()
        }
        for alias in self.some([name for name in NUMBER_NAMES if name not in keys], 1, 3):
            aggregates = ["count(*)", f"sum({scope.column()})", f"max({scope.column()})", "9"]
            items[alias] = (
                f"{self.rng.choice(aggregates if len(items) > len(keys) else aggregates[:3])} as {alias}"
            )
        scope.aliases = self.rng.sample(list(items), len(items))
        ordinals = ", ".join(str(scope.aliases.index(name) + 1) for name in keys)
        spelled = ", ".join(keys.values())
        group_by = self.rng.choice(
            [
                spelled,
                spelled,
                ordinals,
                ordinals,
                "all",
                f"{spelled}, {scope.column()}",
                f"rollup ({spelled})",
            ]
        )
        select_list = ", ".join(items[name] for name in scope.aliases)
        sql = f"select {select_list}{select.from_clause}{self.where(select)}"
        sql += f"\ngroup by {group_by}" if keys else ""
        sql += " having count(*) > 1" if self.chance(0.1) else ""
        return Relation(sql, scope.aliases, min(select.most_rows, 30), list(keys))

    def set_operation(self, ctes: Ctes, depth: int) -> Relation:
        first = self.select(ctes, depth)
        sql, most_rows = (
            f"({first.sql})" if "order by" in first.sql or self.chance(0.2) else first.sql,
            first.most_rows,
        )
        for _ in range(self.rng.randint(1, 2)):
            other = self.start_select(ctes, max(depth - 1, 0))
            items = ", ".join(other.scope.column(is_text(name)) for name in first.columns)
            operator = self.rng.choice(
                ["union all", "union all", "union all", "union", "except", "intersect"]
            )
            sql += f"\n{operator}\nselect {items}{other.from_clause}{self.where(other)}"
            most_rows += other.most_rows
        return Relation(sql, first.columns, most_rows, first.key, first.ranks)
