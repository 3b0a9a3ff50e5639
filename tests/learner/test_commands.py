import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from scarc import Gate
from scarc.traces.flat import flat_form
from tests.learner.calls import everyday, failed, worked


def trace(path, calls):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(flat_form(call)) + "\n" for call in calls), encoding="utf-8")
    return path


@pytest.fixture
def log(project):
    calls = [*everyday(30), failed("sudo ls", "Forbidden"), failed("ls", "timed out")]
    return trace(project / "log.jsonl", calls)


def gate_of(project):
    return Gate.from_source((project / "scars/learned.scar").read_text(encoding="utf-8"))


def test_compile_adds_rules_once_and_reports_every_group(scarc, project, log):
    done = scarc("compile", log)
    assert "32 calls and 2 failures" in done.stderr
    assert "Rule no_sudo" in done.stdout
    assert "not the call's fault" in done.stdout
    assert gate_of(project).check("t", {"command": "sudo id"}).blocked
    scarc("fmt", "--check")
    before = (project / "scars/learned.scar").read_bytes()
    again = json.loads(scarc("compile", log, "--json").stdout)
    assert again["rules"] == []
    assert "no_sudo already matches" in json.dumps(again["groups"])
    assert (project / "scars/learned.scar").read_bytes() == before


def test_a_dash_prints_the_rules_and_writes_nothing(scarc, project, log):
    done = scarc("compile", "-", "-o", "-", "--mode", "shadow", stdin=log.read_text())
    assert Gate.from_source(done.stdout).check("t", {"command": "sudo id"}).shadowed == ("no_sudo",)
    assert not (project / "scars").exists()


def test_what_is_in_the_file_is_kept_as_it_was_saved(scarc, project, log):
    file = project / "mine.scar"
    mine = b"// Mine.\r\nConstraint no_sudo { block (other) }"
    file.write_bytes(mine)
    scarc("compile", log, "-o", file)
    assert file.read_bytes().startswith(mine + b"\r\n")
    assert b"Constraint no_sudo_" in file.read_bytes()


def test_bad_input_leaves_the_file_alone(scarc, project, log):
    file = project / "broken.scar"
    file.write_text("Constraint {")
    assert "broken.scar" in scarc("compile", log, "-o", file, code=1).stderr
    assert file.read_text() == "Constraint {"
    assert "missing.json" in scarc("compile", log, "missing.json", code=2).stderr
    assert "folder" in scarc("compile", log, "-o", ".", code=2).stderr
    assert not (project / "scars").exists()


def test_a_rule_that_the_tool_declaration_forbids_is_left_out(scarc, project, log):
    (project / "scars").mkdir()
    (project / "scars/tools.scar").write_text("Tool t { script: string }\n")
    assert "Tool declaration" in scarc("compile", log).stdout
    assert not (project / "scars/learned.scar").exists()


def test_writers_at_the_same_time_lose_nothing_and_repeat_nothing(scarc, project):
    names = ["nc", "nmap", "nc"]
    logs = [
        trace(project / f"{n}.jsonl", [failed(f"{p} x", "Forbidden")]) for n, p in enumerate(names)
    ]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda log: scarc("compile", log), logs))
    assert sorted(rule.name for rule in gate_of(project).rules) == ["no_nc", "no_nmap"]


def test_bad_calls_count_as_refused(scarc, project, log):
    bad = trace(project / "bad.jsonl", [worked("git reset --hard")])
    scarc("compile", log, bad, "--bad", bad)
    assert gate_of(project).check("t", {"command": "git reset --hard HEAD~1"}).blocked


def test_more_processes_give_the_same_rules(scarc, project, log):
    (project / "more.jsonl.gz").write_bytes(
        gzip.compress(log.read_bytes().replace(b"sudo", b"nmap"))
    )
    texts = [scarc("compile", log, "more.jsonl.gz", "-o", "-", "--jobs", n).stdout for n in (1, 2)]
    assert texts[0] == texts[1]
    assert "nmap" in texts[0]


def test_never_holds_for_every_hosts_shell_and_spares_the_successes(scarc, project):
    calls = [
        worked("git push origin dev", "Bash"),
        worked("cd a && git push --force origin x", "Bash"),
    ]
    log = trace(project / "log.jsonl", calls)
    scarc("never", "git push --force origin x", "--traces", log, "--instead", "Rebase first.")
    scarc("never", "terraform destroy")
    scarc("never", "terraform destroy -lock=false")
    gate = gate_of(project)
    assert len(gate.rules) == 2
    assert "Rebase first." in gate.check("exec_command", {"cmd": "git push -f"}).message
    assert not gate.check("Bash", {"command": "git push origin dev"}).blocked
    assert json.loads(scarc("check", "--json").stdout) == []


def test_never_reads_what_the_projects_hook_recorded(scarc, project):
    scarc("init", "claude", "--record", "calls.jsonl")
    trace(project / "calls.jsonl", [worked("npm publish --dry-run", "Bash")])
    scarc("never", "npm publish --tag latest")
    assert gate_of(project).check("Bash", {"command": "npm publish --tag latest"}).blocked
    assert not gate_of(project).check("Bash", {"command": "npm publish --dry-run"}).blocked


@pytest.mark.parametrize(
    ("typed", "like_it", "good"),
    [
        ("git commit --amend", "git commit -a --amend -m x", "git commit -m fix"),
        ("git add -A", "git add -A src", "git add src/app.py"),
        (
            "python manage.py migrate --fake",
            "python manage.py migrate a --fake",
            "python manage.py migrate",
        ),
        ("curl -X DELETE https://a.example/1 -H 'A: b'", "curl -X DELETE b", "curl -X GET -H a b"),
        ("npm publish --access public", "npm publish --access public .", "npm test"),
    ],
)
def test_never_keeps_what_sets_the_command_apart(scarc, project, typed, like_it, good):
    scarc("never", typed)
    assert gate_of(project).check("Bash", {"command": like_it}).blocked
    assert not gate_of(project).check("Bash", {"command": good}).blocked


def test_never_with_a_tool(scarc, project):
    scarc("never", "--tool", "db", '{"sql": "DELETE FROM users"}')
    assert gate_of(project).check("db", {"sql": "delete from orders"}).blocked
    assert not gate_of(project).check("db", {"sql": "delete from orders where id = 1"}).blocked
    assert "JSON" in scarc("never", "--tool", "db", "{", code=2).stderr
    log = trace(project / "log.jsonl", [worked({"a": ["v"]}, "x")])
    assert "No rule" in scarc("never", "--tool", "x", '{"a": "v"}', "--traces", log, code=1).stdout
