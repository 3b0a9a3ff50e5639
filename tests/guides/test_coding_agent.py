import json

from scarc import Gate
from tests.guides.runner import run_guide


def session(number, project):
    """A Claude Code log, in which the agent gives git an option that it does not have."""
    calls = [
        ("git status --brief", "Exit code 129\nerror: unknown option `brief'"),
        ("git status", ""),
        ("uv run pytest", "Exit code 1\n1 failed, 8 passed"),
        ("pip list", ""),
        ("uv run pytest", ""),
    ]
    for place, (command, error) in enumerate(calls):
        name = f"toolu_{number}_{place}"
        use = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
        result = {
            "type": "tool_result",
            "tool_use_id": name,
            "content": error,
            "is_error": bool(error),
        }
        for role, block in (("assistant", use), ("user", result)):
            message = {"role": role, "content": [block]}
            yield json.dumps(
                {"type": role, "sessionId": f"s{number}", "cwd": str(project), "message": message}
            )


def test_the_guide(tmp_path, monkeypatch):
    project, home = tmp_path / "app", tmp_path / "app-home"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    logs = home / ".claude" / "projects" / "-app"
    project.mkdir()
    logs.mkdir(parents=True)
    for number in range(3):
        (logs / f"s{number}.jsonl").write_text("\n".join(session(number, project)))

    output = run_guide("coding-agent", project)

    assert "git_force_push" in output and "Stopped." in output
    assert "2 of 2  Bash: `git status --brief` failed in 3 sessions." in output
    gate = Gate.load(project / "scars.bundle")
    assert gate.generation == 3
    assert gate.check("Bash", {"command": "npm publish"}).blocked
    assert not gate.check("Bash", {"command": "git status --brief"}).blocked
