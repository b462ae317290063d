"""Puts bind values into a statement's tree, as typed literals."""

from datetime import datetime, timedelta
from typing import Any

from sqlglot import exp

from tests.warehouse import errors

Values = dict[str, exp.Expression]
_EPOCH = datetime(1970, 1, 1)


def bind_names(tree: exp.Expression) -> set[str]:
    return {placeholder.name for placeholder in tree.find_all(exp.Placeholder)}


def bind(tree: exp.Expression, bindings: dict[str, Any], describe_only: bool) -> exp.Expression:
    """An array for each key is a batch, which only INSERT ... VALUES takes."""
    if describe_only and not bindings:
        return _substitute(tree, {name: exp.null() for name in bind_names(tree)})
    rows = _rows(bindings)
    if len(rows) == 1:
        return _substitute(tree, rows[0])
    values = tree.expression if isinstance(tree, exp.Insert) else None
    if not isinstance(values, exp.Values):
        raise errors.unsupported("array binds outside INSERT ... VALUES")
    template = values.expressions[0]
    values.set("expressions", [_substitute(template.copy(), row) for row in rows])
    return tree


def _rows(bindings: dict[str, Any]) -> list[Values]:
    columns = []
    for binding in bindings.values():
        value = binding.get("value")
        batch = value if isinstance(value, list) else [value]
        columns.append([_literal(binding.get("type", "TEXT").upper(), each) for each in batch])
    return [dict(zip(bindings, row, strict=True)) for row in zip(*columns, strict=True)] or [{}]


def _substitute(tree: exp.Expression, values: Values) -> exp.Expression:
    for placeholder in list(tree.find_all(exp.Placeholder)):
        if placeholder.name not in values:
            raise errors.compilation_error("002049", "42601", f"Bind variable :{placeholder.name} not set.")
        placeholder.replace(values[placeholder.name].copy())
    return tree


def _literal(kind: str, value: Any) -> exp.Expression:
    if value is None:
        return exp.null()
    text = str(value)
    try:
        match kind:
            case "FIXED":
                float(text)
                return exp.paren(exp.Literal.number(text))
            case "REAL":
                return _cast(text, "DOUBLE")
            case "BOOLEAN":
                return _cast(text, "BOOLEAN")
            case "BINARY":
                return exp.Anonymous(this="UNHEX", expressions=[exp.Literal.string(text)])
            case "DATE":
                return _cast((_EPOCH + timedelta(milliseconds=int(text))).date().isoformat(), "DATE")
            case "TIME":
                return _cast(_from_nanoseconds(text).time().isoformat(), "TIME")
            case "TIMESTAMP_NTZ":
                return _cast(_from_nanoseconds(text).isoformat(), "TIMESTAMP")
            case "TIMESTAMP_LTZ" | "TIMESTAMP_TZ":
                return _cast(_from_nanoseconds(text.split()[0]).isoformat() + "Z", "TIMESTAMPTZ")
    except ValueError as error:
        raise errors.SnowflakeError("100038", "22018", f"{kind} value '{text}' is not recognized") from error
    return exp.Literal.string(text)


def _cast(text: str, type_name: str) -> exp.Expression:
    return exp.cast(exp.Literal.string(text), type_name)


def _from_nanoseconds(text: str) -> datetime:
    return _EPOCH + timedelta(microseconds=int(text) // 1000)
