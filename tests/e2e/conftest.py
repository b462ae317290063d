import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import RawClient


@pytest.fixture
def log_in():
    """Opens a session by hand: `log_in(firn, "ANALYST", role="FINANCE")`."""
    with contextlib.ExitStack() as clients:

        def open_session(endpoint, *user, **fields):
            client = clients.enter_context(RawClient(endpoint))
            assert client.login(*user, **fields).json["success"]
            return client

        yield open_session


@pytest.fixture
def client(firn, log_in):
    return log_in(firn)


@pytest.fixture
def background(warehouse):
    """Runs a call on another thread, and returns its future."""
    with ThreadPoolExecutor(16) as pool:
        yield pool.submit
        warehouse.faults.clear()  # Releases whatever a failed test left waiting.
