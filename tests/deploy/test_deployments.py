"""Holds the flags and variables in deploy/ to what firn accepts, with no tool but firn."""

import re

import pytest
import yaml

from tests.deploy.machine import DEPLOY, ENFORCING_POLICY
from tests.harness import run_firn
from tests.harness.usage import flags_of, variable_of

SECRETS = {"FIRN_SERVICE_KEY", "FIRN_SERVICE_KEY_PASSPHRASE", "FIRN_SERVICE_TOKEN"}
COMPOSE = yaml.safe_load((DEPLOY / "docker/compose.yaml").read_text())["services"]["firn"]
DOCKERFILE = (DEPLOY / "docker/Dockerfile").read_text()
UNIT = (DEPLOY / "systemd/firn.service").read_text()


def text_of(*patterns):
    return "\n".join(file.read_text() for pattern in patterns for file in DEPLOY.glob(pattern))


def test_every_variable_is_one_that_firn_reads():
    """firn passes over a variable that it does not know, so a misspelt one would go unnoticed."""
    text = text_of("helm/firn/templates/*", "docker/*.yaml", "docker/Dockerfile", "systemd/*", "README.md")
    # The chart names FIRN_PORT only to explain why it turns service links off.
    named = set(re.findall(r"\bFIRN_[A-Z_]+", text)) - {"FIRN_PORT"}
    read = {variable_of(("serve",), flag) for flag in flags_of(("serve",))} | SECRETS | {"FIRN_CONFIG"}
    assert "FIRN_STATE" in named
    assert named <= read


def test_every_key_is_a_flag_even_those_in_comments():
    text = text_of("helm/firn/templates/_config.tpl", "debian/firn.yaml", "docker/firn.yaml")
    keys = set(re.findall(r"^(?:# )?([a-z-]+): ", text, re.M))
    keys |= yaml.safe_load(text_of("helm/firn/values.yaml"))["config"].keys()
    assert {"drain-delay", "service-token-file", "threads"} <= keys
    assert {f"--{key}" for key in keys} <= flags_of(("serve",)).keys()


@pytest.mark.parametrize(
    "grace", [re.search(r"TimeoutStopSec=(\d+)", UNIT)[1], COMPOSE["stop_grace_period"].removesuffix("s")]
)
def test_firn_is_not_killed_before_it_has_drained(grace):
    drain = re.findall(r"--drain-\w+ SECONDS[^(]*\(default (\d+)\)", run_firn("serve", "--help").stdout)
    last_writes = 10
    assert len(drain) == 2
    assert int(grace) > sum(map(int, drain)) + last_writes


def test_the_chart_has_the_programs_version():
    chart = yaml.safe_load(text_of("helm/firn/Chart.yaml"))
    assert f"firn {chart['appVersion']}\n" == run_firn("--version").stdout


def test_the_image_serves_with_the_settings_of_the_compose_file(machine, warehouse):
    source, target = re.search(r"^COPY \S+ deploy/(\S+) (\S+)", DOCKERFILE, re.M).groups()
    machine.write(target, (DEPLOY / source).read_text())
    machine.set_environment(dict(re.findall(r"^ENV (\w+)=(\S+)", DOCKERFILE, re.M)))

    asked_for = {"FIRN_UPSTREAM": warehouse.url, "FIRN_ALLOW_FROM": "10.0.0.0/8,127.0.0.1"}
    for name, value in COMPOSE["environment"].items():
        machine.set_environment({name: re.sub(r"\$\{(\w+):.*", lambda match: asked_for[match[1]], value)})
    mounts = dict(volume.split(":")[:2] for volume in COMPOSE["volumes"])
    machine.add_certificate(f"{mounts['./tls']}/server.pem", f"{mounts['./tls']}/server.key")
    machine.write(f"{mounts['./policies']}/default.yaml", ENFORCING_POLICY)
    machine.write(f"/run/secrets/{COMPOSE['secrets'][0]}", "secret\n")

    firn = machine.serve()
    machine.assert_rewrites(firn)
    assert (machine.root / mounts["state"].lstrip("/") / "ledger.sqlite").exists()
    _, *health_check = yaml.safe_load(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.M)[1])
    machine.set_environment({"FIRN_ADMIN": f"0.0.0.0:{firn.admin_port}"})
    assert run_firn(*health_check).stdout == "ok\n"
    assert run_firn("policy", "check", DEPLOY / "docker/policies").stdout.startswith("default: observe")
