"""Rules that see the run, through the real hooks."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scarc.integrations.hooks import settings
from scarc.integrations.hooks.hosts import HOSTS as KNOWN_HOSTS
from scarc.signing.sign import sign
from scarc.trust.keys import keygen
from scarc.trust.locations import state_folder
from tests.integrations.hooks.events import HOSTS, before_shell, decision, tool_event

RULES = """
Constraint cap { block (refund, amount + sum(earlier(refund | credit).args.amount) > 10) }
Constraint pending { block (cancel, seen(*get_order)[.id == arg(id)][-1].status != "pending") }
Constraint once { block (Shell, command == "deploy" and len(earlier(Shell)[.same == true]) > 1) }
Constraint tested { block (push, not (earlier(exec_command)[.args.cmd == "pytest"] exists)) }
Constraint no_retry { block (exec_command | book, len(failed(exec_command | book)[.same == true]) > 0) }
"""
DENIED = "The user doesn't want to proceed with this tool use."


@pytest.fixture(autouse=True)
def bundle(project):
    (project / "scars").mkdir()
    (project / "scars" / "rules.scar").write_text(RULES)
    keygen()
    sign()


@pytest.fixture
def agent(hook):
    """Sends a host's events in its own shapes. `before` gives the message, if it is blocked."""

    class Agent:
        def __init__(self, host, *options):
            self.host, self.options = host, options

        def send(self, name, tool, args, id, **more):
            event = tool_event(name, tool, args, tool_use_id=id, transcript_path="log.jsonl") | more
            if self.host == "gemini" or name == "beforeMCPExecution":
                del event["tool_use_id"]
            code, answer, complaint = hook(self.host, event, *self.options)
            assert (code, complaint) == (0, "")
            return answer

        def before(self, tool, args, id="new", **more):
            name = {"gemini": "BeforeTool", "cursor": "beforeMCPExecution"}.get(self.host)
            return decision(self.host, self.send(name or "PreToolUse", tool, args, id, **more))[1]

        def after(self, tool, args, id, result=None):
            text = json.dumps(result)
            content = [{"type": "text", "text": text}]
            if self.host == "cursor":
                output = json.dumps({"content": content})
                return self.send("postToolUse", f"MCP:{tool}", args, id, tool_output=output)
            if self.host == "gemini":
                parts = [{"text": f"<untrusted_context>\n{text}\n</untrusted_context>"}]
                return self.send("AfterTool", tool, args, id, tool_response={"llmContent": parts})
            response = content if self.host == "claude" else {"content": content}
            return self.send("PostToolUse", tool, args, id, tool_response=response)

    return Agent


def write_log(*records):
    Path("log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize("host", HOSTS)
def test_a_session_is_a_run(agent, host):
    one, lookup = agent(host), "mcp__shop__get_order"
    assert "Look it up first" in one.before("cancel", {"id": 7})
    assert not one.before(lookup, {}, "a")
    one.after(lookup, {}, "a", {"id": 7, "status": "pending"})
    assert not one.before("cancel", {"id": 7}, agent_id="a subagent")
    assert one.before("cancel", {"id": 7}, session_id="another")

    for id in "bc":
        assert not one.before("refund", {"amount": 4}, id)
    assert "rule cap" in one.before("refund", {"amount": 4})
    for id in "bc":
        one.after("refund", {"amount": 4}, id)
    assert "no outcome" not in one.before("refund", {"amount": 3})
    assert not one.before("refund", {"amount": 2})
    (file,) = Path(state_folder()).glob("history/*.db")
    assert file.stat().st_mode & 0o777 == 0o600


def test_parallel_hooks_cannot_all_pass_a_cap(agent):
    one = agent("gemini")
    with ThreadPoolExecutor(5) as pool:
        messages = list(pool.map(lambda _: one.before("refund", {"amount": 4}), range(5)))
    assert messages.count(None) == 2


def test_cursor_s_shell_events_are_paired(hook):
    args = {"command": "deploy", "working_directory": "/app"}
    for id in "ab":
        assert hook("cursor", before_shell("cursor", "deploy"))[1] == {}
        output = '{"exitCode": 0}'
        hook("cursor", tool_event("postToolUse", "Shell", args, tool_use_id=id, tool_output=output))
    message = decision("cursor", hook("cursor", before_shell("cursor", "deploy"))[1])[1]
    assert message.startswith("Blocked by scarc, rule once. For the user: `scarc allow`")


def test_rules_from_codex_s_logs_see_its_bash_calls(agent):
    one = agent("codex", "--record", "calls.jsonl")
    for id, command, code in (("a", "make", 2), ("b", "pytest", 0)):
        assert "rule tested" in one.before("push", {})
        assert not one.before("Bash", {"command": command}, id)
        write_log({"type": "event_msg", "payload": {"item": {"id": id, "exit_code": code}}})
        one.send("PostToolUse", "Bash", {"command": command}, id, tool_response="")
    assert not one.before("push", {})
    assert "rule no_retry" in one.before("Bash", {"command": "make"})
    assert "cmd" not in Path("calls.jsonl").read_text()


def test_a_call_that_the_user_denied_is_settled_from_claude_s_log(agent):
    one = agent("claude")
    assert not one.before("refund", {"amount": 9}, "a")
    use = {"type": "tool_use", "id": "a", "name": "refund", "input": {"amount": 9}}
    asked = {"type": "assistant", "sessionId": "s1", "message": {"content": [use]}}
    write_log(asked)
    assert "`scarc init claude`" in one.before("refund", {"amount": 8})
    result = {"type": "tool_result", "tool_use_id": "a", "is_error": True, "content": DENIED}
    long_ago = [{"type": "summary", "summary": "x" * 3_000_000}] * 3
    write_log(
        *long_ago, asked, {"type": "user", "sessionId": "s1", "message": {"content": [result]}}
    )
    assert not one.before("refund", {"amount": 8})


def test_a_failure_that_codex_does_not_report_is_found_at_the_retry(agent):
    one = agent("codex")
    assert not one.before("book", {}, "a")
    call = {"type": "function_call", "call_id": "a", "name": "book", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "a", "output": "Error: sold out"}
    write_log(*({"type": "response_item", "payload": item} for item in (call, output)))
    assert "rule no_retry" in one.before("book", {}, "b")


def test_a_refusal_in_gemini_s_log_settles_one_call(agent):
    one, args = agent("gemini"), {"amount": 9}
    assert not one.before("refund", args)
    response = {"error": "[Operation Cancelled] Reason: User denied execution."}
    call = {"id": "g1", "name": "refund", "args": args, "status": "cancelled"}
    call["result"] = [{"functionResponse": {"id": "g1", "name": "refund", "response": response}}]
    write_log({"sessionId": "s1", "projectHash": "p"}, {"type": "gemini", "toolCalls": [call]})
    assert not one.before("refund", args)
    assert "rule cap" in one.before("refund", args)


def test_calls_that_end_while_the_store_is_away_are_added_later(agent):
    one = agent("claude", "--history", "runs.db")
    Path("runs.db").write_text("not a database\n" * 50)
    assert not one.before("credit", {"amount": 7}, "a")
    one.after("credit", {"amount": 7}, "a")
    assert "runs.db is damaged" in one.before("refund", {"amount": 1})
    Path("runs.db").unlink()
    assert "rule cap" in one.before("refund", {"amount": 4})
    assert not one.before("refund", {"amount": 3})
    assert not list(Path(state_folder()).glob("history/*.unsent/*"))


@pytest.mark.parametrize("host", HOSTS)
def test_a_warning_reaches_the_model_once(agent, host):
    rule = 'Constraint careful { block (note) mode warn reason "Notes are public." }'
    Path("scars", "more.scar").write_text(rule)
    sign()
    one = agent(host)
    name = {"gemini": "BeforeTool", "cursor": "preToolUse"}.get(host, "PreToolUse")
    before, after = one.send(name, "note", {}, "a"), one.after("note", {}, "a")
    message = "Warning from scarc, rule careful: Notes are public."
    if host == "cursor":
        assert (before, after) == ({}, {"additional_context": message})
    else:
        told, silent, event = (
            (after, before, "AfterTool") if host == "gemini" else (before, after, name)
        )
        assert told == {
            "hookSpecificOutput": {"hookEventName": event, "additionalContext": message}
        }
        assert silent is None


def test_the_hook_after_a_tool_that_no_rule_keeps_loads_no_gate(agent):
    agent("claude").after("Read", {}, "a")
    event = json.dumps(tool_event("PostToolUse", "Read", {}, tool_response={}))
    command = [sys.executable, "-X", "importtime", "-m", "scarc", "hook", "claude", "--record=off"]
    loaded = subprocess.run(command, input=event, capture_output=True, text=True).stderr
    assert "hooks.cache" in loaded
    assert "scarc.gate" not in loaded


def test_init_keeps_the_history_of_an_earlier_hook(scarc, project):
    scarc("hook", "install", "codex", "--history", "runs.db")
    scarc("init", "codex")
    (commands,) = settings.installed_commands(KNOWN_HOSTS["codex"]).values()
    assert [f"--history {project}/runs.db" in command for command in commands] == [True] * 4
    scarc("hook", "install", "codex", "--history", "http://127.0.0.1", code=2)
