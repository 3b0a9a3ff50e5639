import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's keys, trust file or hook memory."""
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "state"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(folder / name))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    for name in [name for name in os.environ if name.startswith("SCARC_")]:
        monkeypatch.delenv(name)
    for name in ("CI", "TF_BUILD", "TEAMCITY_VERSION", "JENKINS_URL"):  # `sign` is stricter there
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def scarc(project):
    """Runs the real program in the project, and checks its exit code."""

    def run(*args, code=0, stdin=""):
        done = subprocess.run(
            [Path(sys.executable).with_name("scarc"), *map(str, args)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def world(project, monkeypatch):
    """Keys, a trust file and rules to sign. Its keys are the files `admin` and `operator`."""
    from tests.trust.world import World

    made = World(project)
    monkeypatch.setenv("SCARC_TRUST", str(made.trust))
    return made


@pytest.fixture(scope="session")
def shared_data():
    """Only for tests marked `full`, which fail where the data is missing."""
    folder = ROOT.parent / "shared" / "data"
    assert folder.is_dir(), f"{folder} is missing"
    return folder
