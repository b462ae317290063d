"""Turns a parsed Snowflake statement into DuckDB's SQL, where sqlglot alone does not."""

from collections.abc import Callable

from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from tests.warehouse import catalog
from tests.warehouse.accounts import ACCOUNT
from tests.warehouse.query import Query
from tests.warehouse.results import Result
from tests.warehouse.session import FullName, Session

SERVER_VERSION = "9.0.0"

_Type = exp.DataType.Type
_TYPES = {
    _Type.INT: "BIGINT",
    _Type.SMALLINT: "BIGINT",
    _Type.TINYINT: "BIGINT",
    _Type.VARIANT: "JSON",
    _Type.OBJECT: "JSON",
}


def function_name(node: exp.Expression) -> str:
    if isinstance(node, exp.Anonymous):
        return node.name.upper()
    return node.sql_name() if isinstance(node, exp.Func) else ""  # type: ignore[no-untyped-call]


def full_name(table: exp.Table, session: Session) -> FullName:
    return session.full_name(*(part.name for part in table.parts))


def normalize(tree: exp.Expression) -> exp.Expression:
    """Folds names to upper case, and names result columns after their expressions, as Snowflake does."""
    tree = normalize_identifiers(tree, dialect="snowflake")
    if isinstance(tree, exp.Query):
        for item in list(tree.selects):
            if not isinstance(item, exp.Alias | exp.Column | exp.Star):
                name = item.sql("snowflake", comments=False).upper()
                item.replace(exp.Alias(this=item.copy(), alias=exp.to_identifier(name, quoted=True)))
    return tree


def column_offsets(tree: exp.Expression) -> dict[str, int]:
    """Where each name in a column reference is first used."""
    offsets: dict[str, int] = {}
    for column in tree.find_all(exp.Column):
        start = column.parts[0].meta.get("start", 0)
        for part in column.parts:
            offsets[part.name] = min(start, offsets.get(part.name, start))
    return offsets


def _qualify_inserted_values(tree: exp.Expression) -> None:
    """In WHEN NOT MATCHED a bare name is the source's, where DuckDB finds it ambiguous."""
    if not isinstance(tree, exp.Merge):
        return
    for insert in tree.args["whens"].find_all(exp.Insert):
        for column in insert.expression.find_all(exp.Column):
            if not column.table:
                column.set("table", exp.to_identifier(tree.args["using"].alias_or_name))


def _hash_agg(call: exp.Func) -> exp.Expression:
    """A sum of row hashes, so the order of rows does not matter and duplicates do."""
    arguments = [argument.sql("duckdb", identify=True) for argument in call.iter_expressions()]
    row = "*COLUMNS(*)" if arguments == ["*"] else ", ".join(arguments)
    return exp.var(f"CAST(coalesce(sum(hash(CAST(row({row}) AS TEXT))) % {2**63 - 1}, 0) AS BIGINT)")


class Translator:
    def __init__(self, query: Query, earlier_result: Callable[[str], Result]) -> None:
        self._query = query
        self._session = query.session
        self._earlier_result = earlier_result
        self.seconds_to_wait = 0.0  # Asked for by SYSTEM$WAIT.

    def to_duckdb(self, tree: exp.Expression) -> str:
        self._place_new_object(tree)
        _qualify_inserted_values(tree)
        # Children first, so that LAST_QUERY_ID() is a literal by the time RESULT_SCAN looks at it.
        for node in reversed(list(tree.walk())):
            replacement = self._translate(node)
            if replacement is not None:
                node.replace(replacement)
        return tree.sql("duckdb", identify=True, comments=False)

    def _place_new_object(self, tree: exp.Expression) -> None:
        """Drops table properties that DuckDB lacks. Temporary objects live in a catalog of their own."""
        if not isinstance(tree, exp.Create):
            return
        is_temporary = tree.find(exp.TemporaryProperty) is not None
        tree.set(
            "properties", exp.Properties(expressions=[exp.TemporaryProperty()]) if is_temporary else None
        )
        if is_temporary and not self._query.describe_only:
            self._session.temporary.add(full_name(tree.this.find(exp.Table), self._session))
        if is_temporary:
            tree.this.find(exp.Table).set("catalog", None)
            tree.this.find(exp.Table).set("db", None)

    def _translate(self, node: exp.Expression) -> exp.Expression | None:
        if isinstance(node, exp.Table):
            return self._table(node)
        if isinstance(node, exp.TableFromRows) and function_name(node.this) == "RESULT_SCAN":
            return self._result_scan(node)
        if isinstance(node, exp.DataType) and node.this in _TYPES:
            return exp.DataType.build(_TYPES[node.this])
        if isinstance(node, exp.Div):
            node.set("expression", exp.Anonymous(this="memory.main.nonzero", expressions=[node.expression]))
        if isinstance(node, exp.Func):
            return self._function(node)
        return None

    def _table(self, table: exp.Table) -> exp.Expression | None:
        if not isinstance(table.this, exp.Identifier):
            return None
        name = full_name(table, self._session)
        if name[1] == "INFORMATION_SCHEMA":
            return self._registered(catalog.information_schema(self._session, name), table, name[2])
        if table.db and name in self._session.temporary:
            table.set("catalog", exp.to_identifier("temp"))
            table.set("db", exp.to_identifier("main"))
        return None

    def _result_scan(self, node: exp.TableFromRows) -> exp.Expression:
        return self._registered(self._earlier_result(node.this.expressions[0].name), node, "RESULT_SCAN")

    def _registered(self, result: Result, reference: exp.Expression, default_alias: str) -> exp.Table:
        """A reference to rows that are held in Python."""
        name = f"held_{id(result.table)}"
        self._session.cursor.register(name, result.table)
        alias = reference.args.get("alias") or exp.TableAlias(this=exp.to_identifier(default_alias))
        return exp.Table(this=exp.to_identifier(name), alias=alias)

    def _function(self, call: exp.Func) -> exp.Expression | None:
        name = function_name(call)
        if name == "LAST_QUERY_ID":
            return exp.convert(
                self._last_query_id(int(call.expressions[0].sql()) if call.expressions else -1)
            )
        if name == "HASH_AGG":
            return _hash_agg(call)
        if name == "SYSTEM$WAIT":
            seconds = call.expressions[0].sql()
            self.seconds_to_wait += float(seconds)
            return exp.Literal.string(f"waited {seconds} seconds")
        context = {
            "CURRENT_ACCOUNT": ACCOUNT,
            "CURRENT_DATABASE": self._query.database,
            "CURRENT_ROLE": self._query.role,
            "CURRENT_SCHEMA": self._query.schema,
            "CURRENT_SESSION": str(self._session.id),
            "CURRENT_TRANSACTION": self._session.transaction_id(),
            "CURRENT_USER": self._query.user,
            "CURRENT_VERSION": SERVER_VERSION,
            "CURRENT_WAREHOUSE": self._query.warehouse,
        }
        return exp.cast(exp.convert(context[name]), "TEXT") if name in context else None

    def _last_query_id(self, number: int) -> str | None:
        """Positive numbers count from the session's first statement, negative ones back from this one."""
        ids = self._session.query_ids
        earlier = ids[: ids.index(self._query.id)]
        index = number - 1 if number > 0 else number
        return earlier[index] if -len(earlier) <= index < len(earlier) else None
