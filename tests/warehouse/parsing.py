"""Splits a request's text into statements and parses them, with Snowflake's errors."""

import logging
import re
from dataclasses import dataclass

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokens import Token, TokenType

from tests.warehouse import errors

logging.getLogger("sqlglot").setLevel(logging.ERROR)

SNOWFLAKE = Dialect.get_or_raise("snowflake")
# These hold `file://...`, which a tokenizer would take for the start of a comment.
_FILE_TRANSFER = re.compile(r"\s*(?:/\*.*?\*/\s*)*((?:PUT|GET)\s.*?)[\s;]*", re.IGNORECASE | re.DOTALL)
NAME = r'(?:"(?:[^"]|"")+"|[\w$]+)'
DOTTED_NAME = rf"{NAME}(?:\.{NAME})*"


class _Tokenizer(SNOWFLAKE.tokenizer_class):  # type: ignore[misc, name-defined]
    COMMANDS: frozenset[TokenType] = frozenset()  # Or the rest of such a statement would be one token.


@dataclass
class Statement:
    source: str  # The whole request, which positions in errors refer to.
    tokens: list[Token]
    text: str  # This statement alone, from its first token to its last.

    @property
    def is_file_transfer(self) -> bool:
        return not self.tokens

    @property
    def words(self) -> str:
        """The text without comments, and with one space for each gap."""
        if self.is_file_transfer:
            return self.text
        pieces, end = [], self.tokens[0].start
        for token in self.tokens:
            pieces.append(" " * (token.start > end) + self.source[token.start : token.end + 1])
            end = token.end + 1
        return "".join(pieces)

    def parse(self) -> exp.Expression:
        try:
            tree = SNOWFLAKE.parser().parse(_number_binds(self.tokens), self.source)[0]
        except ParseError as error:
            place = error.errors[0] if error.errors else {}
            at = (place.get("line"), place.get("col"))
            raise self.unexpected(next((t for t in self.tokens if (t.line, t.col) == at), None)) from error
        if tree is None:
            raise self.unexpected(None)
        return tree

    def unexpected(self, token: Token | None) -> errors.SnowflakeError:
        if self.is_file_transfer:
            return errors.syntax_error(self.source, 0, self.text)
        token = token or self.tokens[0]
        return errors.syntax_error(self.source, token.start, token.text)


def split_statements(source: str) -> list[Statement]:
    if transfer := _FILE_TRANSFER.fullmatch(source):
        return [Statement(source, [], transfer[1])]
    try:
        tokens = _Tokenizer(dialect=SNOWFLAKE).tokenize(source)
    except TokenError as error:
        raise errors.syntax_error(source, len(source), "<EOF>") from error
    groups: list[list[Token]] = [[]]
    for token in tokens:
        if token.token_type == TokenType.SEMICOLON:
            groups.append([])
        else:
            groups[-1].append(token)
    return [Statement(source, group, source[group[0].start : group[-1].end + 1]) for group in groups if group]


def name_parts(dotted: str) -> list[str]:
    """`shop."Core"` is SHOP and Core."""
    parts = re.findall(NAME, dotted)
    return [part[1:-1].replace('""', '"') if part.startswith('"') else part.upper() for part in parts]


def quoted(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def _number_binds(tokens: list[Token]) -> list[Token]:
    """Turns each `?` into `:n`, since translation may move or repeat it."""
    numbered, count = [], 0
    for token in tokens:
        if token.token_type == TokenType.PLACEHOLDER:
            count += 1
            place = (token.line, token.col, token.start, token.end)
            numbered += [Token(TokenType.COLON, ":", *place), Token(TokenType.NUMBER, str(count), *place)]
        else:
            numbered.append(token)
    return numbered
