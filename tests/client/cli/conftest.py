import pytest

from support.cli import Cli


@pytest.fixture
def cli(server, tmp_path, monkeypatch):
    """Runs gpudict against the shared server, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Cli(server)
