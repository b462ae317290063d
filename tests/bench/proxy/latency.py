"""The latency that nginx and firn add, at half of the most that one of them serves."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.bench.proxy import load
from tests.bench.proxy.load import REPEATED, Arrivals, Measured, Pace
from tests.bench.proxy.servers import Server
from tests.bench.proxy.tables import print_head

# A virtual machine whose host takes more than this shows the host's delays in its p99.
_MOST_STOLEN = 0.005
_ATTEMPTS_FOR_EACH_ROUND = 2


@dataclass(frozen=True)
class Setup:
    arrivals: Arrivals
    has_own_core: bool = False


SETUPS = [Setup(Arrivals.BURSTS), Setup(Arrivals.RANDOM), Setup(Arrivals.RANDOM, has_own_core=True)]


@dataclass(frozen=True)
class _Round:
    direct: Measured
    through: dict[str, Measured]
    stolen: float


def _move(pid: int, cores: set[int]) -> None:
    for thread in Path(f"/proc/{pid}/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


@contextmanager
def _on_a_core_of_their_own(proxies: list[Server], origin: Server) -> Iterator[None]:
    """All of a proxy's threads share one core, and wrk and the origin have the others."""
    cores = os.sched_getaffinity(0)
    own = {max(cores)}
    placed = {proxy.pid: own for proxy in proxies} | dict.fromkeys(
        [origin.pid, os.getpid()], cores - own or own
    )
    try:
        for pid, where in placed.items():
            _move(pid, where)
        yield
    finally:
        for pid in placed:
            _move(pid, cores)


def _ticks() -> tuple[int, int]:
    """Of all cores: those that the host took, and all."""
    ticks = [int(field) for field in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[-1], sum(ticks)


def _run_round(
    origin: Server, proxies: dict[str, Server], pacemaker: Server, arrivals: Arrivals, seconds: int
) -> _Round:
    stolen_before, all_before = _ticks()
    pace = Pace(load.run(pacemaker, REPEATED, 2).per_second / 2, arrivals)
    direct = load.run(origin, REPEATED, seconds, pace)
    through = {name: load.run(proxy, REPEATED, seconds, pace) for name, proxy in proxies.items()}
    stolen_after, all_after = _ticks()
    return _Round(direct, through, (stolen_after - stolen_before) / (all_after - all_before))


def _calmest_rounds(
    origin: Server,
    proxies: dict[str, Server],
    pacemaker: Server,
    arrivals: Arrivals,
    seconds: int,
    wanted: int,
) -> list[_Round]:
    """Chosen by what the host took, never by their latencies."""
    rounds: list[_Round] = []
    for _ in range(wanted * _ATTEMPTS_FOR_EACH_ROUND):
        rounds.append(_run_round(origin, proxies, pacemaker, arrivals, seconds))
        if sum(one.stolen <= _MOST_STOLEN for one in rounds) == wanted:
            break
    return sorted(rounds, key=lambda one: one.stolen)[:wanted]


def _print_row(setup: str, name: str, rounds: list[_Round]) -> None:
    rate = median(one.through[name].per_second for one in rounds)
    p50 = median(one.through[name].p50_micros - one.direct.p50_micros for one in rounds)
    p99s = sorted(one.through[name].p99_micros - one.direct.p99_micros for one in rounds)
    added = f"{p50:.0f} | {median(p99s):.0f} | {p99s[0]} to {p99s[-1]}"
    print(f"| {setup} | {name} | {rate:,.0f} | {added} | {rounds[-1].stolen:.1%} |", flush=True)


def print_heading() -> None:
    added = ["Added p50, µs", "Added p99, µs", "Its range"]
    print_head("Arrivals", "Proxy's core", "Through", "Requests a second", *added, "Most stolen")


def compare(
    origin: Server, proxies: dict[str, Server], pacemaker: Server, setup: Setup, seconds: int, rounds: int
) -> None:
    """Each of `proxies` gets half of the most that `pacemaker` serves."""
    with _on_a_core_of_their_own(list(proxies.values()), origin) if setup.has_own_core else nullcontext():
        measured = _calmest_rounds(origin, proxies, pacemaker, setup.arrivals, seconds, rounds)
    for name in proxies:
        _print_row(
            f"{setup.arrivals.value} | {'its own' if setup.has_own_core else 'shared'}", name, measured
        )
