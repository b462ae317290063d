"""The proxy's benchmarks. docs/performance.md explains them."""

import argparse

from tests.bench.proxy import against_nginx, crowds, ledgers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5, help="the length of each run of wrk")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    against_nginx.measure(options.seconds, options.rounds)
    ledgers.measure()
    crowds.measure_huge_statements(options.seconds)
    crowds.measure_waiting()


main()
