"""What end-to-end tests and the demo are made of. tests/README.md shows it in use."""

from tests.harness import offline

offline.apply()

from tests.harness.connector import connect  # noqa: E402
from tests.harness.firn import Certificates, Firn, firn_binary, make_certificates, run_firn  # noqa: E402
from tests.harness.raw import RawClient, Reply, open_tls  # noqa: E402
from tests.harness.trust import Endpoint, trust  # noqa: E402
from tests.harness.waiting import wait_for  # noqa: E402

__all__ = [
    "Certificates",
    "Endpoint",
    "Firn",
    "RawClient",
    "Reply",
    "connect",
    "firn_binary",
    "make_certificates",
    "open_tls",
    "run_firn",
    "trust",
    "wait_for",
]
