import contextlib
import itertools

import pytest

from tests.harness import connect, trials, wait_for
from tests.shadow.support import Dashboard, policy


@pytest.fixture
def service_flags(warehouse, tmp_path):
    return trials.add_service_user(warehouse, tmp_path)


@pytest.fixture
def times(warehouse):
    """The milliseconds that monitoring reports. A test may change them at any time."""
    times = {"original": 4000, "rewrite": 2000}
    trials.report_times(
        warehouse, lambda entry: times["rewrite" if "qualify" in entry["sqlText"].lower() else "original"]
    )
    return times


@pytest.fixture
def start(start_firn, service_flags, times):
    """Starts a firn with a service login, and returns a dashboard that is connected through it."""
    with contextlib.ExitStack() as connections:

        def start_dashboard(text=None, flags=None, **options):
            firn = start_firn({"bi": text or policy()}, flags=service_flags | (flags or {}))
            wait_for(lambda: trials.events(firn, "catalog_changed"), "the catalog")
            connection = connect(firn, **options)
            connections.callback(connection.close, retry=False)
            return Dashboard(firn, connection, itertools.count(1000))

        yield start_dashboard
