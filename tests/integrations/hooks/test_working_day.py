"""Installed hooks through a developer's day: git, `allow`, `doctor`, `test` and personal rules."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scarc.integrations.hooks import options, settings
from scarc.integrations.hooks.hosts import HOSTS
from scarc.integrations.hooks.state import RECORD_FILES, ProjectState, personal_bundle
from scarc.rules.call import Call
from scarc.signing.sign import sign
from scarc.traces.read import read_traces
from scarc.trust.keys import keygen
from scarc.trust.locations import key_path
from tests.integrations.hooks.conftest import git
from tests.integrations.hooks.events import before_shell, decision, tool_event


@pytest.fixture
def ready(repository, signed, scarc):
    """Claude Code's hook is installed, and the rules are committed after an empty commit."""
    scarc("init", "claude")
    commit()
    return repository


def commit():
    git("add", "--all")
    git("commit", "-m", "Rules")


def add_rule(word, **how):
    rule = f'Constraint no_{word} {{ block (*, command contains "{word}") }}'
    Path("scars", f"{word}.scar").write_text(rule)
    sign(**how)


def send(event, host="claude", file=None):
    """Through the command that is in the settings."""
    ((command, *_),) = settings.installed_commands(HOSTS[host], file).values()
    event = json.dumps(event | {"cwd": os.getcwd()})
    done = subprocess.run(command, shell=True, input=event, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def shell(command, host="claude", file=None, **more):
    return send(before_shell(host, command) | more, host, file)


def recorded():
    return list(read_traces(ProjectState().record_files()))


def older_branch(_):
    git("checkout", "HEAD~")


def no_bundle(_):
    git("checkout", "HEAD~2")


def conflict(_):
    git("checkout", "-b", "side", "HEAD~")
    add_rule("other")
    commit()
    assert git("merge", "main", check=False).returncode


def colleague(folder):
    shutil.copy(Path(personal_bundle()).with_name("trust"), folder / "trust")
    add_rule("other", key=keygen(folder / "key", trust=folder / "trust"), trust=folder / "trust")


@pytest.mark.parametrize("change", [older_branch, no_bundle, conflict, colleague])
def test_git_locks_nobody_out(ready, change, tmp_path_factory):
    add_rule("newest")
    commit()
    assert shell("ls") == ""
    change(tmp_path_factory.mktemp("colleague"))
    assert "goes on enforcing generation 2" in json.loads(shell("ls"))["systemMessage"]
    assert shell("ls") == ""
    assert "no_newest" in shell("echo newest")


def test_the_fallback_is_cached(ready, hook):
    hook("claude", before_shell("claude", "ls"))
    Path("scars.bundle").unlink()
    hook("claude", before_shell("claude", "ls"))
    *_, imports = hook("claude", before_shell("claude", "ls"), PYTHONPROFILEIMPORTTIME="1")
    assert "scarc.gate.matcher" in imports and "scarc.trust.fallback" not in imports


def test_a_new_worktree_is_protected_and_shares_the_record(ready, scarc, tmp_path_factory):
    scarc("init", "gemini")
    git("worktree", "add", worktree := tmp_path_factory.mktemp("worktree"), "HEAD~")
    os.chdir(worktree)
    assert "deny_it" in shell("touch forbidden", "gemini")
    assert git("status", "--porcelain").stdout == b""
    os.chdir(ready)
    assert [call.status for call in recorded()] == ["blocked"]


def test_a_hook_that_is_set_up_in_a_worktree_reaches_the_main_checkout(
    ready, scarc, tmp_path_factory
):
    git("worktree", "add", worktree := tmp_path_factory.mktemp("worktree"))
    os.chdir(worktree)
    scarc("init", "codex")
    os.chdir(ready)
    assert "deny_it" in shell("touch forbidden", "codex")


def test_signing_in_a_worktree_says_when_the_rules_take_effect(ready, scarc, tmp_path_factory):
    assert "main checkout" not in scarc("sign").stderr
    git("worktree", "add", worktree := tmp_path_factory.mktemp("worktree"))
    os.chdir(worktree)
    scarc("never", "cargo publish")
    assert "once it is merged" in scarc("sign").stderr


def test_review_starts_no_new_bundle_on_an_old_branch(ready, scarc):
    shell("ls")
    git("checkout", "HEAD~")
    scarc("propose", "cargo publish")
    assert "merge the branch" in scarc("review", "no_cargo_publish", "--as", "ask", code=1).stderr
    assert git("status", "--porcelain").stdout == b""


def test_revoking_names_the_personal_rule_that_stays(repository, scarc):
    scarc("init", "claude")
    scarc("init", "claude", "--global")
    said = scarc("revoke", "git_force_push", "--why", "x", "--key", key_path("admin")).stderr
    assert "personal rules still have git_force_push" in said


def test_cursor_s_own_hook_goes_before_claude_s(ready, scarc):
    scarc("init", "cursor")
    assert "deny_it" in shell("touch forbidden", "cursor")
    assert json.loads(shell("touch forbidden", cursor_version="3")) == {}


def test_a_moved_clone_keeps_its_record_and_follows_its_bundle(ready, scarc, tmp_path_factory):
    shell("touch forbidden")
    os.chdir(ready.rename(tmp_path_factory.mktemp("moved") / "clone"))
    add_rule("newest")
    assert "no_newest" in shell("echo newest")
    assert "2 calls, 2 blocked" in scarc("stats").stdout
    assert "scarc init claude" in scarc("doctor", code=1).stdout
    scarc("init", "claude")
    scarc("doctor")
    assert len(recorded()) == 2


def test_the_first_release_s_hook_works_and_is_upgraded(ready, scarc):
    file = Path(HOSTS["claude"].personal_settings)
    hooks = json.loads(file.read_text())["hooks"]
    del hooks["PreToolUse"][0]["hooks"][0]["onFailure"]
    file.write_text(json.dumps({"hooks": {"PreToolUse": hooks["PreToolUse"]}}))
    assert "deny_it" in shell("touch forbidden")
    assert "PostToolUse" in scarc("doctor", code=1).stdout
    assert "--record off" in scarc("init", "claude").stdout
    assert '"onFailure": "block"' in file.read_text()


def test_recording_stays_off(ready, scarc):
    scarc("init", "claude", "--record", "off")
    assert "not recorded" in scarc("init", "claude").stdout
    shell("touch forbidden")
    assert "no call is on record" in scarc("stats", code=2).stderr


def test_the_default_record_drops_its_oldest_calls(project, monkeypatch):
    monkeypatch.setattr(options, "RECORD_FILE_BYTES", 500)
    (given := options.Options([])).locate(".")
    for number in range(100):
        given.append(Call("count", {"n": number}, "ok"))
    numbers = [call.args["n"] for call in recorded()]
    assert len(ProjectState().record_files()) == RECORD_FILES
    assert numbers[0] > 0 and numbers == list(range(numbers[0], 100))


def end_with_a_refusal():
    use = {"type": "tool_use", "id": "t9", "name": "Bash", "input": {"command": "make clean"}}
    no = "The user doesn't want to proceed with this tool use."
    result = {"type": "tool_result", "tool_use_id": "t9", "is_error": True, "content": no}
    lines = [
        {"type": role, "sessionId": "s1", "message": {"role": role, "content": [part]}}
        for role, part in (("assistant", use), ("user", result))
    ]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    send({"hook_event_name": "SessionEnd", "session_id": "s1", "transcript_path": "log.jsonl"})


def test_a_person_s_no_is_recorded_once(ready):
    for _ in range(2):
        end_with_a_refusal()
    assert [(call.status, call.by) for call in recorded()] == [("refused", "person")]


def test_a_torn_line_in_the_record_costs_no_refusal(ready):
    record = Path(ProjectState().record)
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text('{"tool": "Bash", "by": "person", "ar\n')
    end_with_a_refusal()
    assert [(call.status, call.by) for call in recorded()] == [("refused", "person")]


def test_allow_lets_exactly_one_call_through(ready, scarc):
    scarc("allow", code=1)
    assert "scarc allow" in shell("touch forbidden")
    assert "consent" in scarc("allow", code=1).stderr
    assert "consent" in scarc("allow", "--key", keygen(role="operator"), code=1).stderr
    assert "touch forbidden" in scarc("allow", "--key", key_path("admin")).stdout
    assert shell("touch forbidden too")
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(shell, ["touch forbidden"] * 4)).count("") == 1
    assert "allowed_by" in Path(ProjectState().folder, "allowed.jsonl").read_text()

    scarc("allow", "--key", key_path("admin"))
    (grant,) = Path(ProjectState().folder).glob("allow-*")
    os.utime(grant, (0, grant.stat().st_mtime - 601))
    assert shell("touch forbidden")


def test_an_allowed_call_counts_at_once(ready, scarc):
    cap = "Constraint cap { block (refund, amount + sum(earlier(refund).args.amount) > 10) }"
    Path("scars/cap.scar").write_text(cap)
    sign()

    def refund(amount, id):
        return send(tool_event("PreToolUse", "refund", {"amount": amount}, tool_use_id=id))

    assert refund(11, "a")
    scarc("allow", "--key", key_path("admin"))
    assert refund(11, "b") == ""
    assert "rule cap" in refund(1, "c")


def test_an_ask_is_a_question(ready):
    message = decision("claude", json.loads(shell("touch doubtful")))[1]
    assert message.startswith("Allow this call?") and "Blocked" not in message


def test_test_gives_the_verdict_and_records_nothing(ready, scarc):
    said = scarc("test", "sudo touch -c forbidden", code=1).stdout
    assert said.startswith("block: deny_it") and 'program "touch"  flags ["-c"]' in said
    assert scarc("test", "ls $(pwd)").stdout.startswith("allow")
    assert "no_drop" in scarc("test", "--tool", "query", '{"sql": "drop table t"}', code=1).stdout
    assert not ProjectState().record_files()


def test_a_project_adds_to_personal_rules_and_one_hook_answers(ready, scarc, tmp_path_factory):
    scarc("init", "claude", "--global")
    user = Path(HOSTS["claude"].user_settings())
    assert "deny_it" in shell("touch forbidden", file=user)  # the project's may never be run
    send({"hook_event_name": "SessionStart", "session_id": "s1"})
    assert shell("git push --force origin main", file=user) == ""
    assert "personal" in shell("git push --force origin main")
    assert len(recorded()) == 2
    scarc("hook", "uninstall", "claude")
    assert "deny_it" in shell("touch forbidden", file=user)

    os.chdir(tmp_path_factory.mktemp("stranger"))
    Path("scars.bundle").write_text("not one of ours")
    assert "only your personal rules" in shell("ls", file=user)
    assert "git_force_push" in shell("git push --force origin main", file=user)


@pytest.mark.parametrize(
    ("sign_of_host", "key"),
    [({"cursor_version": "3"}, "permission"), ({"timestamp": "2030"}, "permissionDecision")],
)
def test_other_hosts_that_run_claude_s_hook_get_their_own_answer(ready, sign_of_host, key):
    assert json.loads(shell("touch doubtful", **sign_of_host))[key] == "deny"
