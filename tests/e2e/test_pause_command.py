"""firn pause in an incident: with a slip in the config file, or aimed at the wrong ledger."""

import pytest

from tests.e2e.support import events, metric
from tests.harness import run_firn, wait_for


def test_it_warns_if_no_firn_serves_from_that_ledger(firn):
    assert wait_for(lambda: events(firn, "listening"))[0]["ledger"] == str(firn.state)
    assert run_firn("pause", "--state", firn.state).stderr == ""
    firn.stop()
    assert f"no firn is serving from {firn.state}" in run_firn("resume", "--state", firn.state).stderr


def test_a_mistake_elsewhere_in_the_config_file_stops_only_other_commands(firn, tmp_path):
    config = tmp_path / "firn.yaml"
    config.write_text(f"thread: 2\nstate: {firn.state}\n")
    assert "unknown key 'thread'" in run_firn("pause", "--config", config).stderr
    wait_for(lambda: metric(firn, "firn_paused") == 1)
    assert run_firn("resume", "--config", config, check=False).returncode == 2


@pytest.mark.parametrize("text", ["stat: {0}", "state: [{0}]", "state: {0}\nstate: other", "state: {0}\n[:"])
def test_a_ledger_in_doubt_is_not_paused(firn, tmp_path, text):
    config = tmp_path / "firn.yaml"
    config.write_text(text.format(firn.state))
    done = run_firn("pause", "--config", config, check=False)
    assert (done.returncode, done.stdout) == (2, "") and "--state is required" in done.stderr


@pytest.mark.parametrize(
    ("state", "cause"),
    [("missing", "No such file or directory"), ("file", "Not a directory"), (".", "holds no ledger")],
)
def test_it_says_why_a_ledger_cannot_be_opened(tmp_path, state, cause):
    (tmp_path / "file").touch()
    done = run_firn("pause", "--state", tmp_path / state, check=False)
    assert done.returncode == 2 and cause in done.stderr


def test_a_config_file_that_is_gone_does_not_stop_a_pause_that_names_its_ledger(firn, tmp_path):
    assert "gone.yaml" in run_firn("pause", "--config", tmp_path / "gone.yaml", "--state", firn.state).stderr
    wait_for(lambda: metric(firn, "firn_paused"))


def test_a_folder_in_quotes_is_no_new_ledger():
    done = run_firn("pause", "--state", '"/var/lib/firn"', check=False)
    assert done.returncode == 2 and "a shell was meant to expand" in done.stderr
