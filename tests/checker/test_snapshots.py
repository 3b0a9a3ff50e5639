"""Each snapshots/NAME.scar beside what the checker says of it. UPDATE_SNAPSHOTS=1 rewrites them."""

import os
from pathlib import Path

import pytest

from scarc.checker.library import library_from_text, load_library

FOLDER = Path(__file__).with_name("snapshots")
INPUTS = sorted(FOLDER.glob("*.scar"))


def with_fix(found):
    text, fix = found.source.text, found.fix
    return text[: fix.start] + fix.text + text[fix.end :]


def shown(found):
    if not found.fix:
        return found.render() + "\n"
    return f"{found.render()}\n  fix: {with_fix(found).splitlines()[found.line - 1].strip()}\n"


@pytest.mark.parametrize("file", INPUTS, ids=lambda file: file.stem)
def test_the_checker_says_what_the_snapshot_holds(file, monkeypatch):
    monkeypatch.chdir(FOLDER)
    diagnostics = load_library([Path(file.name)]).diagnostics
    said = "\n".join(map(shown, diagnostics))
    if os.environ.get("UPDATE_SNAPSHOTS"):
        file.with_suffix(".txt").write_text(said, encoding="utf-8")
    assert said == file.with_suffix(".txt").read_text(encoding="utf-8")
    assert file.stem == "recovery" or {found.code for found in diagnostics} == {file.stem}


@pytest.mark.parametrize("file", INPUTS, ids=lambda file: file.stem)
def test_each_fix_removes_its_diagnostic(file):
    for found in library_from_text(file.read_text(encoding="utf-8")).diagnostics:
        if found.fix:
            after = library_from_text(with_fix(found)).diagnostics
            assert (found.start, found.message) not in [(one.start, one.message) for one in after]
