import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scarc.signing.sign import sign
from scarc.trust.keys import keygen

RULES = """
let @sh = shell(command | cmd)
Constraint deny_it { block (*, @sh.operands[*] == "forbidden") reason "Not that." instead "This." }
Constraint ask_it { block (*, @sh.operands[*] == "doubtful") mode ask }
Constraint watch_it { block (*, @sh.operands[*] == "watched") mode shadow }
Constraint no_drop { block (query, sql(sql).verb == "DROP") }
Constraint no_vendor { block (Read | apply_patch, path(file_path) under "/app/vendor") }
Constraint no_backups { block (Shell | run_shell_command, path(@sh.operands) == "/app/backups") }
Constraint from_log { block (exec_command, cmd contains "learned") }
Constraint from_old_log { block (shell, shell(command).program == "older") }
Constraint only_in_prod { block (deploy, $env == "prod") }
"""


@pytest.fixture
def signed(project):
    (project / "scars").mkdir()
    (project / "scars" / "rules.scar").write_text(RULES)
    keygen()
    sign()
    return project


@pytest.fixture
def hook(project):
    """Sends the real program an event. Returns its exit code, its JSON answer and its complaint."""

    def send(host, event, *options, **env):
        done = subprocess.run(
            [Path(sys.executable).with_name("scarc"), "hook", host, *map(str, options)],
            input=event if isinstance(event, bytes) else json.dumps(event).encode(),
            capture_output=True,
            env=os.environ | env,
        )
        assert b"Traceback" not in done.stderr
        assert b'"allow"' not in done.stdout
        return done.returncode, json.loads(done.stdout or "null"), done.stderr.decode()

    return send


def git(*words, check=True):
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    return subprocess.run(["git", *identity, *words], capture_output=True, check=check)


@pytest.fixture
def repository(project, monkeypatch, tmp_path_factory):
    """A git repository with one empty commit, for a user whose home folder is empty."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name)
    git("init", "--initial-branch", "main")
    git("commit", "--allow-empty", "-m", "Start")
    return project
