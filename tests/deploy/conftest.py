import pytest

from tests.deploy.machine import Machine


@pytest.fixture
def machine(tmp_path, warehouse, certificates, start_firn, monkeypatch):
    (root := tmp_path / "root").mkdir()
    monkeypatch.chdir(root)
    return Machine(root, warehouse, certificates, start_firn, monkeypatch)
