"""What some connections cost the others: thousands that wait, and one that sends huge statements."""

import asyncio
import time
from concurrent.futures import Future, ThreadPoolExecutor
from statistics import median

from tests.bench.proxy import client, load, messages, servers
from tests.bench.proxy.against_nginx import REPEATED, print_head
from tests.bench.proxy.load import Measured
from tests.bench.proxy.servers import Server

WAITING = 5_000
_QUERY_SECONDS = 600
_BACKGROUND_PER_SECOND = 2_000


async def _memory_while_waiting(server: Server) -> int:
    """Each connection's text is its own, so that no two share a rewrite."""
    slow = {"X-Reply": "slow", "X-Seconds": str(_QUERY_SECONDS)}
    connections = []
    for number in range(WAITING):
        connections.append(await client.Connection(server).open())
        connections[-1].send(client.query(client.request_id(number), messages.distinct_body(number), slow))
    await asyncio.sleep(2)
    memory = server.resident_bytes()
    if server.open_descriptors() < 2 * WAITING:
        raise RuntimeError("not every query is waiting on a connection to the origin")
    for connection in connections:
        connection.close()
    return memory


def measure_waiting() -> None:
    servers.allow_many_connections()
    print_head(f"{WAITING:,} connections waiting on slow queries", "Resident MB")
    with servers.origin() as origin, servers.peer(origin) as nginx:
        print(f"| nginx | {asyncio.run(_memory_while_waiting(nginx)) / 1e6:.0f} |", flush=True)
    with servers.origin() as origin, servers.firn(origin) as (firn, running):
        print(f"| firn | {asyncio.run(_memory_while_waiting(firn)) / 1e6:.0f} |")
        running.kill()  # A drain would wait for the queries.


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
        alone = load.run(firn, REPEATED, seconds, _BACKGROUND_PER_SECOND)
        background = pool.submit(load.run, firn, REPEATED, seconds, _BACKGROUND_PER_SECOND)
        times = asyncio.run(_send_huge_statements(firn, background))
    print_head(f"{_BACKGROUND_PER_SECOND:,} small queries a second", "p50, µs", "p99", "Longest")
    beside = f"beside {len(times)} statements of 1 MB, which took {median(times) * 1000:.0f} ms each"
    for name, run in {"alone": alone, beside: background.result()}.items():
        print(f"| {name} | {run.p50_micros} | {run.p99_micros} | {run.max_micros} |")
