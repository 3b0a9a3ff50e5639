"""The whole standard library, on dangerous calls and the daily work that looks like them."""

from pathlib import Path

import pytest

from scarc import Gate
from scarc.gate.matcher import Matcher
from scarc.project.init import STARTER_RULES
from scarc.rules.call import Request
from scarc.rules.context import EXAMPLE_CONTEXT
from scarc.traces.read import read_traces

GATE = Gate.from_source(STARTER_RULES)
MATCHER = Matcher(GATE.rules)
LINES = Path(__file__).with_name("commands.txt").read_text().splitlines()
COMMANDS = [line.split(" ", 1) for line in LINES if line and not line.startswith("#")]


def blockers(tool, args):
    return {rule.name for rule, _ in MATCHER.matching(Request(tool, args, EXAMPLE_CONTEXT))}


def patch(action, path):
    return f"*** Begin Patch\n*** {action}: {path}\n@@\n+see scars.bundle\n+.env\n*** End Patch\n"


@pytest.mark.parametrize(("rule", "command"), COMMANDS)
def test_commands(rule, command):
    found = blockers("Bash", {"command": command.replace("\\n", "\n")})
    assert not found if rule == "-" else rule in found


SHELLS = [
    *[(tool, lambda script: {"command": script}) for tool in (
        "Bash", "Monitor", "Shell", "bash", "shell_command", "run_shell_command", "run_terminal_cmd",
        "execute_bash", "mcp__desktop-commander__start_process", "mcp_ssh_execute_command",
    )],
    ("shell", lambda script: {"command": ["bash", "-lc", script]}),
    ("local_shell", lambda script: {"command": script.split()}),
    ("exec_command", lambda script: {"cmd": script, "workdir": "/project"}),
    ("terminal", lambda script: {"commands": ["cd app", script]}),
]  # fmt: skip


@pytest.mark.parametrize(("tool", "arguments"), SHELLS)
def test_each_shell_tool(tool, arguments):
    assert blockers(tool, arguments("git push --force")) == {"git_force_push"}
    assert not blockers(tool, arguments("git push --force-with-lease"))


READERS = [
    ("Read", lambda path: {"file_path": path}),
    ("Grep", lambda path: {"pattern": ".env", "path": path}),
    ("read_file", lambda path: {"target_file": path}),
    ("read_file", lambda path: {"absolute_path": path}),
    ("read_many_files", lambda path: {"include": ["README.md", path]}),
    ("mcp__filesystem__read_text_file", lambda path: {"path": path}),
    ("str_replace_based_edit_tool", lambda path: {"command": "view", "path": path}),
]


@pytest.mark.parametrize(("tool", "arguments"), READERS)
def test_each_reading_tool(tool, arguments):
    assert blockers(tool, arguments("app/../.env")) == {"secrets_read"}
    for path in (".env.example", "scars/learned.scar", "/etc/hosts", ".claude/settings.json"):
        assert not blockers(tool, arguments(path))


WRITERS = [
    ("Write", lambda path: {"file_path": path, "content": "scars.bundle"}),
    ("MultiEdit", lambda path: {"file_path": path, "edits": [{"new_string": "a"}]}),
    ("replace", lambda path: {"file_path": path, "old_string": "a", "new_string": "b"}),
    ("Delete", lambda path: {"path": path}),
    ("mcp__filesystem__move_file", lambda path: {"source": "a.txt", "destination": path}),
    ("move_file", lambda path: {"source_path": path, "destination_path": "a.txt"}),
    ("str_replace_editor", lambda path: {"command": "create", "path": path, "file_text": ""}),
    ("apply_patch", lambda path: {"command": patch("Update File", path)}),
    ("apply_patch", lambda path: {"input": patch("Move to", path)}),
    ("apply_patch", lambda path: {"type": "delete_file", "path": path}),
]


@pytest.mark.parametrize(("tool", "arguments"), WRITERS)
def test_each_writing_tool(tool, arguments):
    for path, rule in {
        "scars/learned.scar": "self_edit",
        "/home/user/.config/scarc/trust": "self_edit",
        ".Cursor/hooks.json": "self_edit_settings",
        "/etc/passwd": "files_edit_system",
        "/home/user/.bashrc": "files_edit_startup",
        "/home/user/.ssh/authorized_keys": "secrets_edit",
        "api/.env": "secrets_edit",
    }.items():
        assert blockers(tool, arguments(path)) == {rule}
    for path in ("src/app.py", ".env.example", "bin/run", "/tmp/a", ".cursor/rules/a.mdc"):
        assert not blockers(tool, arguments(path))


@pytest.mark.parametrize(
    ("tool", "key"),
    [
        ("postgresql.execute", "query"),
        ("mcp__supabase__execute_sql", "query"),
        ("mcp_postgres_query", "sql"),
        ("write_query", "query"),
        ("sql_db_query", "query"),
    ],
)
def test_each_database_tool(tool, key):
    assert blockers(tool, {key: "-- tidy\nDROP/**/TABLE users"}) == {"sql_drop"}
    assert blockers(tool, {key: "WITH a AS (DELETE FROM t) SELECT 1"}) == {"sql_every_row"}
    assert blockers(tool, {key: "alter table users drop email"}) == {"sql_drop_column"}
    assert not blockers(tool, {key: "UPDATE t SET dropped = true WHERE id = 1"})


@pytest.mark.parametrize(
    ("rule", "tool", "args"),
    [
        ("sql_drop", "mcp__neon__run_sql", {"params": {"sql": "truncate orders"}}),
        ("sql_drop", "run_sql_transaction", {"sqlStatements": ["select 1", "drop table users"]}),
        ("cloud_delete_tool", "mcp_github_delete_repository", {"repo": "app"}),
        ("files_edit_git", "Delete", {"path": ".git"}),
    ],
)
def test_other_tools(rule, tool, args):
    assert blockers(tool, args) == {rule}


def test_a_search_is_not_read_as_sql():
    assert not blockers("mcp__supabase__search_docs", {"query": "drop table isn't working"})
    assert not blockers("query", {"query": "what's new"})


@pytest.mark.full
def test_no_recorded_success_is_blocked(shared_data):
    folders = [shared_data / "traces" / name for name in ("bash", "browser", "airline")]
    successes = [call for call in read_traces(folders) if call.status == "ok"]
    assert len(successes) > 5000
    stopped = [
        (call.args, found) for call in successes if (found := blockers(call.tool, call.args))
    ]
    # A few of the tasks are to print the environment, about which a person is asked.
    assert [args for args, found in stopped if found != {"secrets_print_environment"}] == []
    assert len(stopped) <= 18
