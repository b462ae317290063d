import contextlib

import pytest

from tests.harness import RawClient
from tests.harness.postgres import Postgres
from tests.replicas.support import Session


@pytest.fixture(scope="package")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def ledger(postgres, database):
    """Runs SQL on the test's ledger."""
    return lambda sql: postgres.run(sql, database)


@pytest.fixture
def start_replica(postgres, database, start_firn):
    """Like `start_firn`, but each keeps its ledger in the test's database, whose URL is its `state`."""

    def start(*policies, flags=None, **options):
        flags = {"--state": postgres.url(database)} | (flags or {})
        firn = start_firn(*policies, flags=flags, **options)
        firn.state = flags["--state"]
        return firn

    return start


@pytest.fixture
def open_session():
    """Logs in at the first of the given replicas."""
    with contextlib.ExitStack() as stack:

        def log_in(*replicas, first_number=1, step=1, **login):
            clients = {firn: stack.enter_context(RawClient(firn)) for firn in replicas}
            first = clients[replicas[0]]
            assert first.login(**login).json["success"]
            return Session(clients, first.token, first.master_token, first_number, step)

        yield log_in
