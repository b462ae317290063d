"""firn quarantine, beside a running proxy."""

import json

import pytest

from tests.e2e.support import QUERY, REWRITTEN, line_of, treatment
from tests.harness import run_firn, wait_for

OTHER_QUERY = QUERY.replace("rn", "place")


def quarantine(firn, *arguments):
    return run_firn("quarantine", *arguments, "--state", firn.state, check=False)


def listed(firn, *arguments):
    return [json.loads(line) for line in quarantine(firn, "--json", *arguments).stdout.splitlines()]


@pytest.fixture
def shapes(warehouse, firn, client):
    """Those of QUERY and OTHER_QUERY, both in quarantine."""
    warehouse.faults.refuse_to_compile(REWRITTEN, times=2)
    found = [line_of(firn, client.query(sql))["shape"] for sql in (QUERY, OTHER_QUERY)]
    wait_for(lambda: len(listed(firn)) == 2)
    return found


def test_the_list_names_each_shape_and_its_error(firn, shapes):
    assert {(row["shape"], row["team"], row["code"]) for row in listed(firn)} == {
        (shape, "everyone", "000904") for shape in shapes
    }
    assert [row["shape"] for row in listed(firn, "list", shapes[1])] == [shapes[1]]
    assert all(shape in quarantine(firn).stdout for shape in shapes)
    assert quarantine(firn, "--team", "finance").stdout == "none in quarantine\n"


def test_only_the_lifted_shape_is_rewritten_again_also_after_a_restart(firn, client, shapes):
    assert quarantine(firn, "lift", shapes[0]).returncode == 0
    assert [row["shape"] for row in listed(firn)] == [shapes[1]]
    wait_for(lambda: treatment(firn, client.query(QUERY)) == ("rewritten", "enforced"))
    firn.restart()
    client.close()
    assert treatment(firn, client.query(QUERY)) == ("rewritten", "enforced")
    assert treatment(firn, client.query(OTHER_QUERY)) == ("forwarded", "quarantined")


def test_a_lifted_rewrite_that_still_fails_goes_back(warehouse, firn, client, shapes):
    warehouse.faults.refuse_to_compile(REWRITTEN)
    quarantine(firn, "lift", "--team", "everyone")
    assert listed(firn) == []
    wait_for(lambda: treatment(firn, client.query(QUERY)) == ("fell_back", "did_not_compile"))
    wait_for(lambda: [row["shape"] for row in listed(firn)] == [shapes[0]])
    wait_for(lambda: treatment(firn, client.query(QUERY)) == ("forwarded", "quarantined"))


def test_a_mistaken_command_lifts_nothing(firn, shapes):
    for arguments, status, cause in [
        (["lift"], 2, "needs a shape or --team"),
        (["lift", shapes[0][:-1]], 1, "nothing was changed"),
        (["lift", shapes[0], "--team", "finance"], 1, "nothing was changed"),
        (["drop", shapes[0]], 2, "expected list or lift"),
    ]:
        done = quarantine(firn, *arguments)
        assert done.returncode == status and cause in done.stderr
    assert len(listed(firn)) == 2


def test_an_empty_shape_does_not_lift_a_whole_team(firn):
    done = run_firn("quarantine", "lift", "", "--team", "everyone", "--state", firn.state, check=False)
    assert done.returncode == 2 and "'shape' is empty" in done.stderr
