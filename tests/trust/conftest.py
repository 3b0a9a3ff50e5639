import pytest

from tests.trust.world import World


@pytest.fixture
def world(project, monkeypatch):
    """Its keys are the files `admin` and `operator` in the working folder."""
    made = World(project)
    monkeypatch.setenv("SCARC_TRUST", str(made.trust))
    return made
