"""/report.json is sent in pieces, each of which reads PostgreSQL."""

import contextlib
import http.client
import json
import urllib.error
import urllib.request

import pytest

from tests.e2e.support import events
from tests.harness import wait_for

# Far more than the sockets' buffers take.
COUNT = 4000
ADD_VERDICTS = f"""
    insert into verdicts
    select n, 1, 9e18, json_build_object('key', n::text, 'diff', repeat('-', 8000))
    from generate_series(1, {COUNT}) as n
"""
CONNECTIONS = "select count(*) from pg_stat_activity where datname = current_database()"


@pytest.fixture
def firn(start_replica, ledger):
    firn = start_replica()
    ledger(ADD_VERDICTS)
    return firn


def start_reading(firn):
    return urllib.request.urlopen(f"http://127.0.0.1:{firn.admin_port}/report.json", timeout=60)


def test_slow_readers_share_one_connection_and_a_fourth_is_refused(firn, ledger):
    with contextlib.ExitStack() as stack:
        readers = [stack.enter_context(start_reading(firn)) for _ in range(3)]
        # The replica's three, the reports' and this query's.
        wait_for(lambda: int(ledger(CONNECTIONS)) <= 5)
        with pytest.raises(urllib.error.HTTPError, match="503"):
            start_reading(firn)
        assert len(firn.admin("/report.csv").splitlines()) == COUNT + 1
        assert [len(json.load(reader)["shapes"]) for reader in readers] == [COUNT] * 3
    assert len(json.loads(firn.admin("/report.json"))["shapes"]) == COUNT


def test_a_ledger_that_fails_halfway_breaks_the_reply_and_is_logged(firn, postgres):
    with start_reading(firn) as reader, postgres.stopped(), pytest.raises(http.client.IncompleteRead):
        reader.read()
    wait_for(lambda: events(firn, "report_cut_off"))
