"""What SHOW, DESCRIBE and INFORMATION_SCHEMA say of databases, schemas, tables and columns."""

from typing import Any

from tests.warehouse import errors
from tests.warehouse.parsing import quoted
from tests.warehouse.results import Column, Result, StatementType
from tests.warehouse.session import FullName, Session

Rows = list[tuple[Any, ...]]


def databases(session: Session) -> list[str]:
    sql = "FROM duckdb_databases() SELECT database_name WHERE NOT internal AND database_name <> 'memory'"
    return sorted(name for (name,) in session.cursor.execute(sql).fetchall())


def schemas(session: Session, database: str) -> list[str]:
    sql = "FROM duckdb_schemas() SELECT schema_name WHERE database_name = ? AND schema_name <> 'main'"
    return sorted(name for (name,) in session.cursor.execute(sql, [database]).fetchall())


def relations(session: Session, database: str) -> Rows:
    """Schema, name, and TABLE or VIEW."""
    sql = """SELECT table_schema, table_name, replace(table_type, 'BASE ', '')
             FROM system.information_schema.tables WHERE table_catalog = ? ORDER BY ALL"""
    return session.cursor.execute(sql, [database]).fetchall()


def describe(session: Session, name: FullName) -> Result:
    place = ("temp", "main", name[2]) if name in session.temporary else name
    relation = session.cursor.sql(f"FROM {quoted(*place)}")
    rows = [
        (column, Column.from_duckdb(column, str(kind)).sql_type(), "COLUMN", "Y", None, "N", "N", None)
        for column, kind in zip(relation.columns, relation.types, strict=True)
    ]
    header = ["name", "type", "kind", "null?", "default", "primary key", "unique key", "comment"]
    return Result.of(StatementType.DESCRIBE, header, rows)


def information_schema(session: Session, name: FullName) -> Result:
    database, _, view = name
    if view == "DATABASES":
        return Result.of(StatementType.SELECT, ["DATABASE_NAME"], [(each,) for each in databases(session)])
    if view == "COLUMNS":
        return _columns(session, database)
    if view == "TABLES":
        rows = [
            (database, schema, table, "BASE TABLE" if kind == "TABLE" else kind)
            for schema, table, kind in relations(session, database)
        ]
        return Result.of(
            StatementType.SELECT, ["TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "TABLE_TYPE"], rows
        )
    raise errors.missing_object(".".join(name))


def _columns(session: Session, database: str) -> Result:
    sql = """SELECT table_schema, table_name, column_name, ordinal_position, data_type, is_nullable
             FROM system.information_schema.columns WHERE table_catalog = ? ORDER BY 1, 2, 4"""
    rows = []
    for schema, table, name, position, kind, nullable in session.cursor.execute(sql, [database]).fetchall():
        column = Column.from_duckdb(name, kind)
        data_type = "TEXT" if column.type == "text" else column.sql_type().partition("(")[0]
        precision, scale = (column.precision, column.scale) if column.type == "fixed" else (None, None)
        rows.append((database, schema, table, name, position, data_type, nullable, precision, scale, None))
    header = ["TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME", "ORDINAL_POSITION", "DATA_TYPE"]
    header += ["IS_NULLABLE", "NUMERIC_PRECISION", "NUMERIC_SCALE", "COLLATION_NAME"]
    return Result.of(StatementType.SELECT, header, rows)
