"""A small HTTP client for loads that wrk cannot script."""

import asyncio
import re
import ssl
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

from tests.bench.proxy import messages
from tests.bench.proxy.servers import Server


@cache
def _tls(ca_file: Path) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)


def request(method: str, target: str, body: bytes = b"", headers: Mapping[str, str] | None = None) -> bytes:
    fields = messages.request_headers("rows") | dict(headers or {}) | {"Content-Length": str(len(body))}
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"{method} {target} HTTP/1.1\r\nHost: localhost\r\n{lines}\r\n".encode() + body


def query(request_id: str, body: bytes, headers: Mapping[str, str] | None = None) -> bytes:
    return request("POST", f"/queries/v1/query-request?requestId={request_id}", body, headers)


def request_id(number: int) -> str:
    return f"00000000-0000-4000-9000-{number:012x}"


async def read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    """The head and the body."""
    head = await reader.readuntil(b"\r\n\r\n")
    length = re.search(rb"\r\nContent-Length: (\d+)", head)
    assert length, head
    return head, await reader.readexactly(int(length[1]))


class Connection:
    def __init__(self, server: Server) -> None:
        self._server = server

    async def open(self) -> Self:
        self._reader, self._writer = await asyncio.open_connection(
            "127.0.0.1", self._server.port, ssl=_tls(self._server.ca_file), server_hostname=self._server.host
        )
        return self

    def close(self) -> None:
        self._writer.transport.abort()

    async def reopen(self) -> None:
        self.close()
        await self.open()

    def send(self, message: bytes) -> None:
        self._writer.write(message)

    async def receive(self) -> tuple[int, bytes]:
        """The status and the body."""
        head, body = await read_message(self._reader)
        return int(head.split()[1]), body

    async def ask(self, message: bytes) -> tuple[int, bytes]:
        self.send(message)
        return await self.receive()
