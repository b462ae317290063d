"""What some connections cost the others: thousands that wait, and one that sends huge statements."""

import asyncio
import time
from concurrent.futures import Future, ThreadPoolExecutor
from statistics import median

from tests.bench.proxy import client, load, messages, servers
from tests.bench.proxy.load import REPEATED, Measured
from tests.bench.proxy.servers import Server
from tests.bench.proxy.tables import print_head

WAITING = 5_000
_PATIENCE_SECONDS = 60
_REPLY = messages.rows_reply("held").encode()
_BACKGROUND = load.Pace(2_000)


class _HeldQueries:
    """Takes the queries that the origin passes on, and answers them when told to."""

    def __init__(self) -> None:
        self.arrived = asyncio.Semaphore(0)
        self.released = asyncio.Event()

    async def hold(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await client.read_message(reader)
        self.arrived.release()
        await self.released.wait()
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(_REPLY), _REPLY))
        writer.close()


async def _memory_while_waiting(server: Server, origin: Server) -> int:
    """Each connection's text is its own, so that no two share a rewrite. All must get their answer."""
    held = _HeldQueries()
    async with await asyncio.start_unix_server(held.hold, origin.folder / "held.sock"):
        connections = []
        for number in range(WAITING):
            connections.append(await client.Connection(server).open())
            body = messages.distinct_body(number)
            connections[-1].send(client.query(client.request_id(number), body, {"X-Reply": "held"}))
            await asyncio.wait_for(held.arrived.acquire(), _PATIENCE_SECONDS)
        memory = server.resident_bytes()
        held.released.set()
        for connection in connections:
            answer = await asyncio.wait_for(connection.receive(), _PATIENCE_SECONDS)
            if answer != (200, _REPLY):
                raise RuntimeError(f"a query that waited got {answer}")
            connection.close()
    return memory


def measure_waiting() -> None:
    servers.allow_many_connections()
    print_head(f"{WAITING:,} connections waiting on slow queries", "Resident MB")
    with servers.origin() as origin, servers.peer(origin) as nginx:
        print(f"| nginx | {asyncio.run(_memory_while_waiting(nginx, origin)) / 1e6:.0f} |", flush=True)
    with servers.origin() as origin, servers.firn(origin) as (firn, _):
        print(f"| firn | {asyncio.run(_memory_while_waiting(firn, origin)) / 1e6:.0f} |")


async def _send_huge_statements(server: Server, until: Future[Measured]) -> list[float]:
    """Returns the seconds that each took."""
    connection = await client.Connection(server).open()
    items = ", ".join(map(str, range(1_000_000, 1_112_000)))
    times: list[float] = []
    while not until.done():
        sql = messages.QUERY.replace("'DE', 'FR'", f"{len(times)}, {items}")
        message = client.query(client.request_id(len(times)), messages.request_body(sql))
        started = time.monotonic()
        status, _ = await connection.ask(message)
        assert status == 200
        times.append(time.monotonic() - started)
        await asyncio.sleep(0.1)
    connection.close()
    return times


def measure_huge_statements(seconds: int) -> None:
    with servers.origin() as origin, servers.firn(origin) as (firn, _), ThreadPoolExecutor() as pool:
        load.run(firn, REPEATED, 1)
        alone = load.run(firn, REPEATED, seconds, _BACKGROUND)
        background = pool.submit(load.run, firn, REPEATED, seconds, _BACKGROUND)
        times = asyncio.run(_send_huge_statements(firn, background))
    print_head(f"{_BACKGROUND.per_second:,} small queries a second", "p50, µs", "p99", "Longest")
    beside = f"beside {len(times)} statements of 1 MB, which took {median(times) * 1000:.0f} ms each"
    for name, run in {"alone": alone, beside: background.result()}.items():
        print(f"| {name} | {run.p50_micros} | {run.p99_micros} | {run.max_micros} |")
