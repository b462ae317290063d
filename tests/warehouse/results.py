"""A statement's result, and its encodings on the wire: JSON rows and Arrow streams."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from typing import Any

import pyarrow as pa

from tests.warehouse.messages import Json


class StatementType(IntEnum):
    SELECT = 0x1000
    INSERT = 0x3100
    UPDATE = 0x3200
    DELETE = 0x3300
    MERGE = 0x3400
    ALTER_SESSION = 0x4100
    USE = 0x4300
    USE_DATABASE = 0x4301
    USE_SCHEMA = 0x4302
    USE_WAREHOUSE = 0x4303
    SHOW = 0x4400
    DESCRIBE = 0x4500
    LIST = 0x4701
    TRANSACTION = 0x5000
    DDL = 0x6000
    GET = 0x7101
    PUT = 0x7102
    MULTIPLE = 0xA000


TEXT_LENGTH = 16_777_216
MICROSECONDS = 6

# DuckDB's type, then Snowflake's name for it on the wire. The first match wins.
_WIRE_TYPES = {
    r".*\]": "array",
    r"(STRUCT|MAP).*": "object",
    r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL.*": "fixed",
    r"FLOAT|DOUBLE": "real",
    r"BOOLEAN": "boolean",
    r"DATE": "date",
    r"TIME": "time",
    r"TIMESTAMP WITH TIME ZONE": "timestamp_ltz",
    r"TIMESTAMP.*": "timestamp_ntz",
    r"BLOB": "binary",
    r"JSON": "variant",
    r".*": "text",
}
_TEMPORAL = ("time", "timestamp_ntz", "timestamp_ltz")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    precision: int | None = None
    scale: int | None = None

    @staticmethod
    def from_duckdb(name: str, duckdb_type: str) -> "Column":
        kind = next(v for k, v in _WIRE_TYPES.items() if re.fullmatch(k, duckdb_type, re.DOTALL))
        if kind == "fixed":
            precision, scale = map(int, re.findall(r"\d+", duckdb_type) or (38, 0))
            return Column(name, kind, precision, scale)
        return Column(name, kind, 0, MICROSECONDS) if kind in _TEMPORAL else Column(name, kind)

    def sql_type(self) -> str:
        """As DESCRIBE TABLE spells it."""
        return {
            "fixed": f"NUMBER({self.precision},{self.scale})",
            "real": "FLOAT",
            "text": f"VARCHAR({TEXT_LENGTH})",
        }.get(self.type, self.type.upper() + ("(9)" if self.type in _TEMPORAL else ""))

    def row_type(self) -> Json:
        length = TEXT_LENGTH if self.type in ("text", "binary") else None
        return {
            "name": self.name,
            "database": "",
            "schema": "",
            "table": "",
            "type": self.type,
            "precision": self.precision,
            "scale": self.scale,
            "length": length,
            "byteLength": length,
            "nullable": True,
            "collation": None,
        }


@dataclass
class Result:
    type: StatementType
    columns: list[Column]
    table: pa.Table
    transfer: Json | None = None  # For PUT and GET: what the driver is to copy, and where.

    @staticmethod
    def of(kind: StatementType, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> "Result":
        """A small result of texts and integers."""
        columns, arrays = [], []
        for index, name in enumerate(names):
            values = [row[index] for row in rows]
            is_number = any(isinstance(value, int) for value in values)
            columns.append(Column.from_duckdb(name, "BIGINT" if is_number else "VARCHAR"))
            arrays.append(pa.array(values, pa.int64() if is_number else pa.string()))
        return Result(kind, columns, pa.table(arrays, names=list(names)))

    @staticmethod
    def status(kind: StatementType, message: str = "Statement executed successfully.") -> "Result":
        return Result.of(kind, ["status"], [[message]])

    @property
    def row_count(self) -> int:
        return int(self.table.num_rows)

    def json_rows(self, start: int, count: int) -> list[tuple[str | None, ...]]:
        texts = [
            [None if value is None else _as_text(column, value) for value in values.to_pylist()]
            for column, values in zip(self.columns, self._wire_arrays(start, count), strict=True)
        ]
        return list(zip(*texts, strict=True))

    def arrow_stream(self, start: int, count: int) -> bytes:
        arrays = self._wire_arrays(start, count)
        fields = [_arrow_field(c, array.type) for c, array in zip(self.columns, arrays, strict=True)]
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, pa.schema(fields)) as writer:
            writer.write_batch(pa.record_batch(arrays, schema=pa.schema(fields)))
        return bytes(sink.getvalue())

    def _wire_arrays(self, start: int, count: int) -> list[pa.Array]:
        part = self.table.slice(start, count)
        return [_wire_array(c, part.column(index).combine_chunks()) for index, c in enumerate(self.columns)]


def _wire_array(column: Column, values: pa.Array) -> pa.Array:
    match column.type:
        case "fixed" if values.type == pa.uint64():
            return values.cast(pa.decimal128(38, 0))
        case "fixed" if pa.types.is_integer(values.type):
            return values.cast(pa.int64())
        case "real":
            return values.cast(pa.float64())
        case "time":
            return values.cast(pa.int64())
        case "timestamp_ntz" | "timestamp_ltz":
            return values.cast(pa.timestamp("us", values.type.tz), safe=False).cast(pa.int64())
        case "array" | "object":
            return pa.array([_json_or_none(value) for value in values.to_pylist()], pa.string())
        case "text" if values.type != pa.string():
            return pa.array([None if v is None else str(v) for v in values.to_pylist()], pa.string())
    return values


def _json_or_none(value: Any) -> str | None:
    return None if value is None else json.dumps(value, indent=2, default=str)


def _as_text(column: Column, value: Any) -> str:
    if column.type in _TEMPORAL:
        return format(Decimal(value).scaleb(-MICROSECONDS), "f")
    if column.type == "date":
        return str(value.toordinal() - 719_163)  # Days since 1970.
    if column.type == "boolean":
        return str(int(value))
    if column.type == "binary":
        return str(value.hex().upper())
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def _arrow_field(column: Column, arrow_type: pa.DataType) -> pa.Field:
    metadata = {
        "logicalType": column.type.upper(),
        "precision": str(column.precision or 0),
        "scale": str(column.scale or 0),
        "charLength": str(TEXT_LENGTH if column.type == "text" else 0),
        "byteLength": "0",
    }
    return pa.field(column.name, arrow_type, metadata=metadata)
