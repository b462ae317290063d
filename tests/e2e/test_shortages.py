"""Full disks and too few file descriptors: firn says so, and goes on when it can."""

import errno
import os
import resource
import shlex
import socket

import pytest

from tests.e2e.support import QUERY, QUERY_IDS, events, ids_in, metric, wait_for_ledger
from tests.harness import firn_binary, wait_for


@pytest.fixture
def before_firn(tmp_path, monkeypatch):
    """Takes a shell command that runs in firn's process before it starts."""

    def wrap(command):
        script = tmp_path / "wrapper"
        script.write_text(f'#!/bin/sh\n{command}\nexec {shlex.quote(str(firn_binary()))} "$@"\n')
        script.chmod(0o755)
        monkeypatch.setenv("FIRN_BINARY", str(script))

    return wrap


def test_the_logs_disk_is_full(start_firn, log_in):
    firn = start_firn(flags={"--log": "/dev/full"})
    client = log_in(firn)
    for _ in range(3):
        assert ids_in(client.query(QUERY)) == QUERY_IDS
    wait_for(lambda: metric(firn, "firn_log_losses_total") >= 3)
    assert len(wait_for(lambda: events(firn, "log_write_failed"))) == 1


def test_the_ledgers_disk_is_full_and_then_has_room(firn, client):
    unlimited = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
    resource.prlimit(firn.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    reply = client.query(QUERY)
    assert ids_in(reply) == QUERY_IDS
    wait_for(lambda: metric(firn, "firn_ledger_errors_total"))
    resource.prlimit(firn.process.pid, resource.RLIMIT_FSIZE, unlimited)
    wait_for_ledger(firn, reply.json["data"]["queryId"])


def test_the_disk_of_standard_output_is_full(before_firn, start_firn, log_in):
    before_firn("exec >/dev/full")
    firn = start_firn(flags={"--log": None})
    assert ids_in(log_in(firn).query(QUERY)) == QUERY_IDS
    wait_for(lambda: metric(firn, "firn_log_losses_total") == 1)
    assert os.strerror(errno.ENOSPC) in wait_for(lambda: events(firn, "log_write_failed"))[0]["cause"]


@pytest.mark.parametrize(("connections", "warnings"), [(250, []), (251, [(500, 502)])])
def test_more_connections_allowed_than_descriptors(before_firn, start_firn, connections, warnings):
    before_firn("ulimit -n 500")
    firn = start_firn(flags={"--max-connections": connections})
    wait_for(lambda: events(firn, "listening"))
    assert [(line["limit"], line["needed"]) for line in events(firn, "few_file_descriptors")] == warnings
    assert metric(firn, "firn_connections_limit") == 250


def test_out_of_descriptors_and_then_with_enough(firn, log_in):
    pid = firn.process.pid
    before = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, before[1]))
    with socket.create_connection(("127.0.0.1", firn.port)):
        failures = wait_for(lambda: events(firn, "accept_failed"))
        resource.prlimit(pid, resource.RLIMIT_NOFILE, before)
    assert failures[0]["cause"] == os.strerror(errno.EMFILE)
    assert ids_in(log_in(firn).query(QUERY)) == QUERY_IDS
