"""Builds a clone of a git URL, installs and packages it, deletes it, and runs what is left."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.deploy.machine import ENFORCING_POLICY, run
from tests.harness import run_firn
from tests.harness.firn import ROOT


def publish(repository):
    """Commits what `git add --all` would, so that the clone has the changes that are being tested."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    for name in names:
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Test")
    return repository.as_uri()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """ccache has every object from the checkout's own build, so this compiles nothing."""
    folder = tmp_path_factory.mktemp("built")
    clone = folder / "clone"
    run("git", "clone", publish(folder / "repository"), clone)
    run("make", "package", cwd=clone)
    run("cmake", "--install", "build", "--prefix", folder / "prefix", cwd=clone)
    (package,) = clone.glob("build/firn_*.deb")
    package.rename(folder / "firn.deb")
    shutil.rmtree(clone)
    shutil.rmtree(folder / "repository")
    return folder


def assert_reports(machine, firn, query_id, *settings):
    assert firn.stop() == 0
    assert "qualify_dedup" in run_firn("explain", query_id, *settings).stdout
    run_firn("report", "--out", "savings.html", *settings)
    page = (machine.root / "savings.html").read_text()
    assert "</html>" in page
    assert "<style" in page


def test_installed_by_cmake(built, machine, start_firn):
    machine.set_environment({"FIRN_BINARY": str(built / "prefix/bin/firn")})
    examples = built / "prefix/share/doc/firn/policies"
    firn = start_firn(certificates=None, flags={"--policies": examples})
    assert Path(f"/proc/{firn.process.pid}/exe").resolve() == built / "prefix/bin/firn"

    assert_reports(machine, firn, machine.assert_rewrites(firn), "--state", firn.state)
    assert firn.statements()[-1]["team"] == "bi"
    assert list(built.glob("prefix/lib*/**/libfirn.so"))


def test_installed_from_the_package_and_started_as_its_unit_says(built, machine, warehouse):
    run("dpkg-deb", "--extract", built / "firn.deb", machine.root)
    machine.set_environment({"FIRN_BINARY": str(machine.root / "usr/bin/firn")})
    unit = (machine.root / "usr/lib/systemd/system/firn.service").read_text()
    *command, config = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.M)[1])
    assert command == ["firn", "serve", "--config"]

    # What the operator does, and systemd.
    shipped = (machine.root / config.lstrip("/")).read_text()
    machine.write(config, re.sub(r"# upstream: .*", f"upstream: {warehouse.url}", shipped))
    machine.add_certificate("/etc/firn/tls/server.pem", "/etc/firn/tls/server.key")
    machine.write("/etc/firn/policies/default.yaml", ENFORCING_POLICY)
    (machine.root / "var/log" / re.search(r"^LogsDirectory=(.*)", unit, re.M)[1]).mkdir(parents=True)

    firn = machine.serve(config)
    query_id = machine.assert_rewrites(firn)
    assert_reports(machine, firn, query_id, "--config", machine.relocated(config))
    assert query_id in (machine.root / "var/log/firn/statements.log").read_text()
    writable = machine.root / "var/lib" / re.search(r"^StateDirectory=(.*)", unit, re.M)[1]
    assert (writable / "ledger.sqlite").exists()


def test_the_package_names_what_it_needs_and_keeps_edits(built, tmp_path):
    package = built / "firn.deb"
    assert f"firn {run('dpkg-deb', '--field', package, 'Version')}" == run_firn("--version").stdout
    needs = set(re.findall(r"[a-z][\w.+-]+", run("dpkg-deb", "--field", package, "Depends")))
    assert {"adduser", "ca-certificates", "libssl3", "libsqlite3-0"} <= needs
    assert [name for name in needs if name.endswith("-dev")] == []

    run("dpkg-deb", "--raw-extract", package, tmp_path / "files")
    in_etc = {
        f"/{file.relative_to(tmp_path / 'files')}"
        for file in tmp_path.glob("files/etc/**/*")
        if file.is_file()
    }
    assert in_etc == set((tmp_path / "files/DEBIAN/conffiles").read_text().split())
    assert (tmp_path / "files/usr/share/doc/firn/docs/operations.md").exists()
