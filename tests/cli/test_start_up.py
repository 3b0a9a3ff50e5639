import subprocess
import sys

import pytest

from scarc.cli.group import COMMANDS

HEAVY = {"z3", "lark", "click", "rich", "pygls", "cryptography", "numpy", "mcp", "distributed"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    return HEAVY & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_nothing_heavy_is_imported_before_it_is_needed(scarc, project):
    (project / "scars").mkdir()
    (project / "scars" / "a.scar").write_text(
        'Constraint a { block (t, shell(x).program == "rm") }'
    )
    scarc("keygen")
    scarc("sign")
    assert (
        imported_by("-c", "import scarc; scarc.Gate.load('scars.bundle').check('t', {'x': 'rm'})")
        == set()
    )
    assert imported_by("-m", "scarc", "--help") == {"click"}
    assert imported_by("-m", "scarc", "check") == {"click", "lark"}


@pytest.mark.parametrize(
    ("words", "offered"), [("scarc con", "consolidate"), ("scarc sign --ke", "--key")]
)
def test_shell_completion(scarc, monkeypatch, words, offered):
    monkeypatch.setenv("_SCARC_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", words)
    monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
    assert scarc().stdout == f"plain,{offered}\n"


def test_help_lists_every_command(scarc):
    shown = scarc("--help").stdout
    assert all(f"  {name} " in shown for section in COMMANDS.values() for name in section)
    assert "Did you mean 'compile'" in scarc("compiel", code=2).stderr


def test_a_command_in_a_subfolder_names_the_project(scarc, project, monkeypatch):
    (project / "scars.bundle").touch()
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert f"{project} has a bundle" in scarc("check", code=2).stderr
