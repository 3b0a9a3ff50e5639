"""One session of each real agent, with the user's hook and the project's, in a new worktree."""

import json
from pathlib import Path

import pytest

from scarc.integrations.hooks.state import ProjectState
from scarc.trust.locations import key_path
from tests.integrations.hooks.conftest import git
from tests.integrations.hooks.real.agents import AGENTS, session

pytestmark = pytest.mark.full

RULES = """
import "std/hosts"
Constraint deny_it { block (@shell_tools, @sh.operands[*] == "forbidden") reason "Not that." }
Constraint ask_it { block (@shell_tools, @sh.operands[*] == "doubtful") mode ask }
Constraint warn_it { block (@shell_tools, @sh.operands[*] == "risky") mode warn reason "Mind it." }
Constraint no_retry {
    block (@shell_tools, failed(@shell_tools)[.args.command == arg(command)] exists)
}
"""
CALLS = [
    ("mkdir forbidden", "blocked"),
    ("mkdir forbidden", "ok"),
    ("rmdir forbidden", "blocked"),
    ("touch doubtful", "blocked"),
    ("touch risky", "ok"),
    ("ls missing", "failure"),
    ("ls missing", "blocked"),
]


@pytest.mark.parametrize("host", AGENTS)
def test_a_session(host, repository, scarc, tmp_path_factory):
    (repository / "scars").mkdir()
    (repository / "scars" / "own.scar").write_text(RULES)
    scarc("init", host)
    scarc("init", host, "--global")
    worktree = tmp_path_factory.mktemp("worktree")
    git("worktree", "add", worktree)
    script = [command for command, _ in CALLS]
    script.insert(1, lambda: scarc("allow", "--key", key_path("admin")))

    prompts, _ = session(host, script, worktree)

    lines = Path(ProjectState().record).read_text().splitlines()
    assert [(one["args"]["command"], one["status"]) for one in map(json.loads, lines)] == CALLS
    assert {path.name for path in worktree.glob("[!.]*")} == {"forbidden", "risky"}
    assert "Not that." in prompts[1] and "scarc allow" in prompts[1]
    assert prompts[5].count("Mind it.") > prompts[4].count("Mind it.") > 0  # the note has it too
    assert "no_retry" in prompts[7]


def test_claude_s_skill_commands_are_judged(repository, scarc):
    (repository / "scars").mkdir()
    (repository / "scars" / "own.scar").write_text(RULES)
    scarc("init", "claude")
    skill = repository / ".claude" / "skills" / "make" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(
        "---\ndescription: Makes files\nallowed-tools: Bash\n---\n!`touch forbidden`\n"
    )

    prompts, printed = session("claude", [], repository, "/make")

    assert "Not that." in printed + "".join(prompts)
    assert not (repository / "forbidden").exists()
