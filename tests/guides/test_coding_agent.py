import json

from scarc import Gate
from tests.guides.runner import run_guide

EXTERNALLY_MANAGED = "Exit code 1\nerror: externally-managed-environment"


def session(number, package):
    """A Claude Code log, in which the agent tries the system's pip before the project's own tool."""
    calls = [
        (f"pip install {package}", EXTERNALLY_MANAGED),
        (f"uv add {package}", ""),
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
                {"type": role, "sessionId": f"s{number}", "cwd": "/app", "message": message}
            )


def test_the_guide(tmp_path):
    project, logs = tmp_path / "app", tmp_path / "app-home" / ".claude" / "projects" / "-app"
    project.mkdir()
    logs.mkdir(parents=True)
    for number, package in enumerate(("httpx", "rich", "numpy")):
        (logs / f"s{number}.jsonl").write_text("\n".join(session(number, package)))

    output = run_guide("coding-agent", project)

    assert "Blocked by scarc, rule git_force_push" in output
    assert output.count("Blocked by scarc, rule no_npm_publish") == 2
    gate = Gate.load(project / "scars.bundle")
    assert gate.generation == 3
    assert gate.check("Bash", {"command": "pip install flask"}).blocked
    assert not gate.check("Bash", {"command": "pip list && uv run pytest"}).blocked
