import pytest

from scarc.cohort import Cohort
from tests.cohort.stand_ins import HashedWords, Script


@pytest.fixture(autouse=True)
def private_cache(request, tmp_path_factory, monkeypatch):
    """Only the full tests use the user's cache, which holds the models."""
    if not request.node.get_closest_marker("full"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def heated():
    """The calls that the `heat` tool has really run."""
    return []


@pytest.fixture
def cohort(project, heated):
    """Makes a cohort whose Disrupter says the given lines, a round for each."""

    def heat(vessel: str, degrees: int = 20) -> str:
        """Heats a vessel."""
        heated.append((vessel, degrees))
        return "crystals" if degrees == 80 else "nothing"

    def make(*lines, audit="ALLOW", **settings):
        models = {"disrupter": Script(*lines), "validator": Script(audit)}
        defaults = {
            "task": "Grow crystals.",
            "tools": [heat],
            "verify": lambda tool, args, output: output == "crystals",
            "embedder": HashedWords(),
            "rounds": len(lines),
        }
        models |= settings.pop("models", {})
        return Cohort(models=models, **(defaults | settings))

    return make
