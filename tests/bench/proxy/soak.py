"""A long, seeded mix of requests and faults. Each must be answered, sent and logged as its kind says."""

import argparse
import asyncio
import gzip
import json
import random
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from tests.bench.proxy import client, messages, servers
from tests.bench.proxy.client import Connection, query, request_id
from tests.bench.proxy.servers import Server
from tests.harness import Firn, RawClient

_BODY = messages.request_body()
_GZIPPED = gzip.compress(_BODY)
_WRITE = messages.request_body(f"insert into weekly_sales {messages.QUERY}")
# An unreadable request may change its session, whose other statements are then only observed.
_OTHER_ROLE = "CARELESS"
_IN_OTHER_SESSION = {"Authorization": f'Snowflake Token="{messages.TOKEN}{_OTHER_ROLE}"'}

# Gets the number of the exchange, and returns the last reply's status.
Exchange = Callable[[Connection, int], Awaitable[int]]


@dataclass(frozen=True)
class Kind:
    name: str
    weight: float
    exchange: Exchange
    action: str | None = "rewritten"  # In its one line of the log, if it has one.
    arrivals: int = 1  # Upstream, under the client's request id.
    status: int = 200


def _once(body: bytes | Callable[[int], bytes], headers: dict[str, str] | None = None) -> Exchange:
    async def exchange(connection: Connection, number: int) -> int:
        content = body if isinstance(body, bytes) else body(number)
        status, reply = await connection.ask(query(request_id(number), content, headers))
        assert b'"success":true' in reply, reply
        return status

    return exchange


def _retried(body: bytes, fault: str, fault_status: int) -> Exchange:
    async def exchange(connection: Connection, number: int) -> int:
        status, _ = await connection.ask(query(request_id(number), body, {"X-Reply": fault}))
        assert status == fault_status
        return (await connection.ask(query(f"{request_id(number)}&retryCount=1", body)))[0]

    return exchange


def _new_shape(number: int) -> bytes:
    """A shape that is not in quarantine yet."""
    return messages.request_body(messages.QUERY.replace("orders.count", f"orders.count_{number}"))


async def _polled(connection: Connection, number: int) -> int:
    _, reply = await connection.ask(query(request_id(number), _BODY, {"X-Reply": "running"}))
    return (await connection.ask(client.request("GET", json.loads(reply)["data"]["getResultUrl"])))[0]


async def _heartbeat(connection: Connection, number: int) -> int:
    return (
        await connection.ask(client.request("POST", f"/session/heartbeat?requestId={request_id(number)}"))
    )[0]


async def _malformed(connection: Connection, number: int) -> int:
    status, _ = await connection.ask(query(request_id(number), _BODY, {"Transfer-Encoding": "chunked"}))
    await connection.reopen()
    return status


async def _vanished(connection: Connection, number: int) -> int:
    connection.send(query(request_id(number), _BODY)[:-100])
    await connection.reopen()
    return 0


KINDS = [
    Kind("cached query", 55, _once(_BODY)),
    Kind("distinct query", 5, _once(messages.distinct_body)),
    Kind("gzip", 10, _once(_GZIPPED, {"Content-Encoding": "gzip"})),
    Kind("nothing to rewrite", 8, _once(messages.request_body("select 1")), "forwarded"),
    Kind("write", 5, _once(_WRITE)),
    Kind("result on a poll", 5, _polled),
    Kind("heartbeat", 6, _heartbeat, None),
    Kind("1 MB reply", 0.1, _once(_BODY, {"X-Reply": "large"})),
    Kind("rewrite does not compile", 0.5, _once(_new_shape, {"X-Reply": "refused"}), "fell_back"),
    Kind("503, then a retry", 2, _retried(_BODY, "busy", 503), arrivals=2),
    Kind("write is cut off, then a retry", 1, _retried(_WRITE, "reset", 502), "forwarded", arrivals=2),
    Kind("query is cut off, then a retry", 1, _retried(_BODY, "reset", 502), arrivals=2),
    Kind("broken JSON", 1, _once(_BODY[:-1], _IN_OTHER_SESSION), "forwarded"),
    Kind("conflicting lengths", 0.2, _malformed, None, arrivals=0, status=400),
    Kind("client vanishes", 0.2, _vanished, None, arrivals=0, status=0),
]


async def _drive(firn: Server, plan: list[Kind]) -> list[int]:
    """Returns firn's resident bytes after each tenth of the plan."""
    memory = []

    async def work(turns: Iterator[tuple[int, Kind]]) -> None:
        connection = await Connection(firn).open()
        for number, kind in turns:
            status = await kind.exchange(connection, number)
            assert status == kind.status, f"{kind.name} {number} got {status}"
            if (number + 1) % (len(plan) // 10) == 0:
                memory.append(firn.resident_bytes())
        connection.close()

    turns = enumerate(plan)
    await asyncio.gather(*(work(turns) for _ in range(32)))
    return memory


def _unaccounted(plan: list[Kind], running: Firn, origin: Server) -> Counter[str]:
    with (origin.folder / "arrivals.log").open() as lines:
        arrivals = Counter(line.partition(" ")[0] for line in lines)
    with running.log_file.open() as lines:
        logged = [(line["request_id"], line["action"], line["outcome"]) for line in map(json.loads, lines)]
    expected = [
        (request_id(number), kind.action, "succeeded") for number, kind in enumerate(plan) if kind.action
    ]

    problems: Counter[str] = Counter()
    problems["log lines that are missing or wrong"] = (Counter(expected) - Counter(logged)).total()
    problems["log lines too many"] = len(logged) - len(expected)
    for number, kind in enumerate(plan):
        if (count := arrivals[request_id(number)]) != kind.arrivals:
            problems[f"'{kind.name}' arrived upstream {count} times"] += 1
    return +problems


def soak(exchanges: int) -> tuple[Counter[str], list[int]]:
    """Returns what is not accounted for, and firn's memory along the way."""
    plan = random.Random(1).choices(KINDS, [kind.weight for kind in KINDS], k=exchanges)
    with servers.origin(log_arrivals=True) as origin, servers.firn(origin, patient=True) as (firn, running):
        with RawClient(running) as other:
            other.login(role=_OTHER_ROLE)
        memory = asyncio.run(_drive(firn, plan))
        dropped = servers.metric(running, "firn_ledger_dropped_total")
        assert running.stop() == 0
        return _unaccounted(plan, running, origin) + Counter({"ledger records dropped": dropped}), memory


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exchanges", type=int, default=1_000_000)
    exchanges = parser.parse_args().exchanges
    problems, memory = soak(exchanges)
    print("Resident MB after each tenth:", *(round(size / 1e6) for size in memory))
    print(f"Not accounted for: {dict(problems)}" if problems else f"All {exchanges:,} are accounted for.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
