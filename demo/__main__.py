import signal
import sys

from demo.story import run_demo
from tests.harness import firn_binary
from tests.warehouse import Warehouse


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as on Ctrl-C.
    try:
        with Warehouse() as warehouse:
            return run_demo(warehouse, firn_binary().with_name("demo-report.html"))
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
