"""An HTTPS server on loopback, one thread to a connection, that can misbehave on request."""

import contextlib
import itertools
import socket
import ssl
import struct
import threading
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler
from typing import Any

from tests.warehouse.messages import Ending, Request, Response


class HttpsServer:
    def __init__(self, answer: Callable[[Request], Response], tls: ssl.SSLContext, port: int = 0) -> None:
        self.answer = answer
        self.tls = tls
        self.port = port
        self._numbers = itertools.count(1)
        self._connections: set[Connection] = set()
        self._listener: socket.socket | None = None

    def start(self) -> None:
        """Listens. After `stop` it listens on the same port again."""
        if self._listener:
            return
        self._listener = socket.create_server(("127.0.0.1", self.port), backlog=1024)
        self.port = self._listener.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, args=(self._listener,), daemon=True)
        self._acceptor.start()

    def stop(self) -> None:
        if self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
            self._acceptor.join()
            self._listener.close()
            self._listener = None
        for connection in self._connections.copy():
            connection.hang_up()

    def close_idle_connections(self) -> int:
        idle = [connection for connection in self._connections.copy() if not connection.busy]
        for connection in idle:
            connection.hang_up()
        return len(idle)

    @property
    def open_connections(self) -> int:
        return len(self._connections)

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                plain, _ = listener.accept()
                threading.Thread(target=self._serve, args=(plain,), daemon=True).start()

    def _serve(self, plain: socket.socket) -> None:
        with contextlib.suppress(OSError), plain:
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self.tls.wrap_socket(plain, server_side=True, do_handshake_on_connect=False) as secure:
                connection = Connection(secure, next(self._numbers), self.answer)
                self._connections.add(connection)
                try:
                    secure.do_handshake()
                    Exchange(secure, ("127.0.0.1", 0), connection)  # type: ignore[arg-type]
                finally:
                    self._connections.discard(connection)


class Connection:
    def __init__(self, secure: ssl.SSLSocket, number: int, answer: Callable[[Request], Response]) -> None:
        self.socket = secure
        self.number = number
        self.answer = answer
        self.busy = False

    def hang_up(self) -> None:
        # The plain socket's method, because SSLSocket's drops TLS state that another thread is using.
        with contextlib.suppress(OSError):
            socket.socket.shutdown(self.socket, socket.SHUT_RDWR)

    def reset_on_close(self) -> None:
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


class Exchange(BaseHTTPRequestHandler):
    """Reads the requests of one connection and writes their responses."""

    protocol_version = "HTTP/1.1"
    server: Any  # The Connection.

    def exchange(self) -> None:
        connection: Connection = self.server
        connection.busy = True
        server_name = getattr(connection.socket, "requested_name", None)
        body = self._read_body()
        request = Request(self.command, self.path, self.headers, body, connection.number, server_name)
        request.resumed_tls = bool(connection.socket.session_reused)
        response = connection.answer(request)
        if response.ending is not Ending.KEEP_ALIVE:
            connection.reset_on_close()
            self.close_connection = True
        if response.ending is not Ending.RESET_BEFORE_REPLY:
            self._write(response)
        connection.busy = False

    do_GET = do_POST = do_PUT = do_DELETE = do_PATCH = do_HEAD = do_OPTIONS = exchange

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are recorded by the warehouse instead."""

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read_exactly(int(self.headers.get("Content-Length", 0)))
        pieces = []
        while size := self._read_chunk_size():
            pieces.append(self._read_exactly(size))
            self.rfile.readline()
        while self.rfile.readline().strip():
            pass  # Trailers.
        return b"".join(pieces)

    def _read_chunk_size(self) -> int:
        line = self.rfile.readline()
        if not line:
            raise ConnectionAbortedError("the request was cut short")
        return int(line.partition(b";")[0], 16)

    def _read_exactly(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionAbortedError("the request was cut short")
        return data

    def _write(self, response: Response) -> None:
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if not isinstance(response.body, bytes):
            self._stream(response.body, chunked="Content-Length" not in response.headers)
            return
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        if response.ending is Ending.RESET_MID_REPLY:
            self.wfile.write(response.body[: len(response.body) // 2])
        elif self.command != "HEAD":
            self.server.busy = False  # Whoever has read the reply must find the connection idle.
            self.wfile.write(response.body)

    def _stream(self, pieces: Iterable[bytes], chunked: bool) -> None:
        if chunked:
            self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in filter(None, pieces):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if chunked else piece)
        if chunked:
            self.wfile.write(b"0\r\n\r\n")
