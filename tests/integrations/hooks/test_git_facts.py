import json
import subprocess

import pytest

from scarc.integrations.hooks.git_facts import git_facts, project_root
from scarc.signing.sign import sign
from scarc.trust.keys import keygen
from tests.integrations.hooks.events import decision, tool_event


def git(folder, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repository(project):
    (project / "src").mkdir()
    for name in ("src/a b.py", "src/gone.py", "src/old.py", "kept.py"):
        (project / name).write_text(name)
    (project / ".gitignore").write_text("*.log\nscars*\ntrees\n")
    git(project, "init", "-b", "topic")
    git(project, "add", "src", "kept.py", ".gitignore")
    git(project, "commit", "-m", "first")
    return project


def test_the_facts_are_the_work_that_git_has_no_copy_of(repository):
    (repository / "src/a b.py").write_text("edited")
    (repository / "src/gone.py").unlink()
    git(repository, "mv", "src/old.py", "src/moved.py")
    (repository / "src/new").mkdir()
    for name in ("src/new/é\n.py", "src/run.log"):
        (repository / name).write_text("")
    assert git_facts(str(repository), str(repository / "src")) == {
        "branch": "topic",
        "changed": [f"{repository}/src/a b.py", f"{repository}/src/moved.py"],
        "untracked": [f"{repository}/src/new/é\n.py"],
    }


def test_nothing_is_known_where_git_cannot_tell(tmp_path):
    assert git_facts(str(tmp_path), str(tmp_path)) is None
    (tmp_path / ".git").write_text("broken")
    assert git_facts(str(tmp_path), str(tmp_path)) is None


def test_the_project_is_found_from_a_subfolder(repository):
    root, below = str(repository), str(repository / "src")
    assert project_root(below, "/said", "") == "/said"
    assert project_root(f"{below}/x", "", f"{below}/scars.bundle") == below
    assert project_root(below, "", "/elsewhere/scars.bundle") == root
    git(repository, "worktree", "add", "trees/fix")
    assert project_root(f"{root}/trees/fix/src", root, "") == f"{root}/trees/fix"


def test_a_hook_stops_a_command_only_where_it_would_lose_work(repository, hook):
    (repository / "scars").mkdir()
    (repository / "scars/rules.scar").write_text(
        "Constraint r { block (Bash, $git.changed[path(.) under path(shell(command).operands)] exists)"
        " mode ask }"
    )
    keygen()
    sign()
    record = repository / "calls.log"
    event = tool_event("PreToolUse", "Bash", {"command": "git restore ."}, cwd=f"{repository}/src")

    def answer():
        return decision("claude", hook("claude", event, "--record", record)[1])

    (repository / "kept.py").write_text("edited")
    allowed = answer()
    (repository / "src/old.py").write_text("edited")
    assert (allowed[0], answer()[0]) == (None, "ask")
    context = json.loads(record.read_text().splitlines()[-1])["context"]
    assert context == {"cwd": f"{repository}/src", "project": str(repository)}
