"""HTTP requests and responses, apart from any socket."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from enum import Enum, auto
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

Json = dict[str, Any]


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    raw_body: bytes
    connection: int  # Requests that came over one TCP connection share this number.
    server_name: str | None  # The name asked for in the TLS handshake.
    resumed_tls: bool = False

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2]))

    @cached_property
    def body(self) -> bytes:
        if self.headers.get("Content-Encoding", "").lower() == "gzip":
            return gzip.decompress(self.raw_body)
        return self.raw_body

    @cached_property
    def json(self) -> Json:
        """The body as a JSON object. Raises BadRequest if it is anything else."""
        try:
            value = json.loads(self.body or b"{}")
        except (ValueError, OSError, EOFError, RecursionError) as error:
            raise BadRequest(f"unreadable body: {error}") from error
        if not isinstance(value, dict):
            raise BadRequest("the body is not a JSON object")
        return value

    @property
    def sql(self) -> str:
        """The statement that the request carries, or an empty string."""
        try:
            return str(self.json.get("sqlText") or self.json.get("statement") or "")
        except BadRequest:
            return ""


class BadRequest(Exception):
    """Answered with HTTP 400."""


class Ending(Enum):
    KEEP_ALIVE = auto()
    RESET_BEFORE_REPLY = auto()
    RESET_MID_REPLY = auto()


@dataclass
class Response:
    status: int = 200
    body: bytes | Iterable[bytes] = b""  # An iterable is streamed.
    headers: dict[str, str] = field(default_factory=dict)
    ending: Ending = Ending.KEEP_ALIVE


def json_response(value: Json, status: int = 200) -> Response:
    return Response(status, json.dumps(value).encode(), {"Content-Type": "application/json"})
