"""Snowflake's error codes and messages, and DuckDB's errors restated as those."""

import re

import duckdb


class SnowflakeError(Exception):
    def __init__(self, code: str, sql_state: str, message: str, line: int = -1, position: int = -1) -> None:
        super().__init__(message)
        self.code = code
        self.sql_state = sql_state
        self.message = message
        self.line = line
        self.position = position


def refusal(code: str, message: str) -> SnowflakeError:
    """A login or token that is not accepted."""
    return SnowflakeError(code, "08001", message)


def compilation_error(code: str, sql_state: str, detail: str) -> SnowflakeError:
    return SnowflakeError(code, sql_state, f"SQL compilation error:\n{detail}")


def syntax_error(text: str, offset: int, token: str) -> SnowflakeError:
    line, position = _locate(text, offset)
    detail = f"syntax error line {line} at position {position} unexpected '{token}'."
    return SnowflakeError("001003", "42000", f"SQL compilation error:\n{detail}", line, position)


def invalid_identifier(text: str, offset: int, name: str) -> SnowflakeError:
    line, position = _locate(text, offset)
    message = f"SQL compilation error: error line {line} at position {position}\ninvalid identifier '{name}'"
    return SnowflakeError("000904", "42000", message, line, position)


def missing_object(name: str) -> SnowflakeError:
    return compilation_error("002003", "42S02", f"Object '{name}' does not exist or not authorized.")


def cannot_use() -> SnowflakeError:
    return compilation_error("002043", "02000", "Object does not exist, or operation cannot be performed.")


def unsupported(feature: str) -> SnowflakeError:
    return SnowflakeError("000002", "0A000", f"Unsupported feature '{feature}'.")


def cancelled() -> SnowflakeError:
    return SnowflakeError("000604", "57014", "SQL execution canceled")


def no_such_statement(query_id: str) -> SnowflakeError:
    return SnowflakeError("000709", "02000", f"Statement {query_id} not found")


_MISSING_COLUMN = re.compile(r'(?:Referenced (?:column|table)|a column (?:named|with name)) "([^"]+)"')
_MISSING_OBJECT = re.compile(r'Error: (?:Table|View|Schema|Catalog) (?:with name )?"?(.+?)"? does not exist')


def from_duckdb(error: duckdb.Error, text: str, name_offsets: dict[str, int]) -> SnowflakeError:
    """`name_offsets` tells where in `text` each column name is first used."""
    message = str(error).partition("\n")[0]
    if isinstance(error, duckdb.InterruptException):
        return cancelled()
    if found := _MISSING_COLUMN.search(message):
        return invalid_identifier(text, name_offsets.get(found[1], 0), found[1])
    if found := _MISSING_OBJECT.search(message):
        return missing_object(found[1])
    if "Ambiguous reference" in message:
        return compilation_error("002028", "42601", f"ambiguous column name: {message}")
    if "already exists" in message:
        return compilation_error("002002", "42710", message)
    if "Function with name" in message:
        return compilation_error("002140", "42601", f"Unknown function: {message}")
    if isinstance(error, duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException):
        return compilation_error("001003", "42000", message)
    if "Division by zero" in message:
        return SnowflakeError("100051", "22012", "Division by zero")
    if isinstance(error, duckdb.ConversionException):
        return SnowflakeError("100038", "22018", message)
    if isinstance(error, duckdb.ConstraintException):
        return SnowflakeError("100072", "22000", message)
    return SnowflakeError("000603", "XX000", f"SQL execution internal error:\n{message}")


def _locate(text: str, offset: int) -> tuple[int, int]:
    """Lines count from 1 and positions from 0."""
    return text.count("\n", 0, offset) + 1, offset - (text.rfind("\n", 0, offset) + 1)
