"""Serves fakesnow over TLS on an inherited socket, and prints each statement that it receives as JSON."""

import json
import socket
import sys
from typing import Any

import duckdb
import uvicorn

_connect: Any = duckdb.connect


def connect_offline(*arguments: Any, config: dict[str, Any] | None = None, **options: Any) -> Any:
    return _connect(*arguments, config={**(config or {}), "autoinstall_known_extensions": False}, **options)


def main(descriptor: str, cert: str, key: str) -> None:
    duckdb.connect = connect_offline  # Before the import, which opens a database.
    from fakesnow.cursor import FakeSnowflakeCursor
    from fakesnow.server import app

    execute = FakeSnowflakeCursor.execute

    def print_and_execute(cursor: Any, command: str, *arguments: Any, **options: Any) -> Any:
        print(json.dumps(command), flush=True)
        return execute(cursor, command, *arguments, **options)

    FakeSnowflakeCursor.execute = print_and_execute
    config = uvicorn.Config(app, ssl_certfile=cert, ssl_keyfile=key, log_level="warning")
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    main(*sys.argv[1:])
