"""Signing skips declarations that it has checked before, and must give what a full check gives."""

import pytest

from scarc import RuleError
from scarc.checker.library import load_library
from scarc.rules.codec import rule_id
from scarc.signing import source_entries as module
from tests.trust.world import rule

TEXT = (
    'import "std/hosts"\nlet @limit = 5\n\n'
    'Constraint a { block (t, x > @limit) expect block {"x": 6} }\n'
    "// About b.\n"
    'Constraint b {\n    block (t, @sh.program == "b")\n    reason "Because."\n}\n' + rule("c")
)


@pytest.fixture
def checked(world, monkeypatch):
    """The names of the rules in each load since TEXT was signed."""
    monkeypatch.setattr(module, "MANY_RULES", 1)
    world.sign(TEXT)
    loads = []

    def load(*given, **options):
        library = load_library(*given, **options)
        loads.append([one.name for one in library.rules])
        return library

    monkeypatch.setattr(module, "load_library", load)
    return loads


def test_only_new_rules_are_checked(world, checked):
    world.sign(TEXT, rule("d"))
    world.sign(TEXT, rule("d"), rule("e"))
    assert checked == [["d"], ["e"]]
    assert world.names() == list("abcde")


def outcome(load):
    try:
        return sorted((rule_id(one), one.name, one.risk, one.reason) for one in load())
    except RuleError as error:
        return str(error)


@pytest.mark.parametrize(
    ("text", "other_file"),
    [
        (TEXT.replace("= 5", "= 4"), ""),
        (TEXT.replace("= 5", "= 7"), ""),
        (TEXT.replace('"x": 6', '"x": 1'), ""),
        (TEXT.replace("Because", "Since"), ""),
        (TEXT.replace("let @limit = 5\n", "") + "let @limit = 5\n", ""),
        (TEXT.replace('import "std/hosts"', ""), ""),
        (TEXT + rule("c"), ""),
        (TEXT + rule("a", "x == 0"), ""),
        (TEXT + "Constraint broken {\n", ""),
        (TEXT, "Tool t { y: number }"),
        (TEXT, 'import "rules.scar" except c'),
        (TEXT, rule("b")),
    ],
)
def test_any_change_gives_what_a_full_check_gives(world, checked, text, other_file):
    world.source.write_text(text)
    world.source.with_name("more.scar").write_text(other_file)
    paths, signed = [world.source.parent], world.open().entries.values()
    expected = outcome(lambda: load_library(paths).sound().rules)
    assert (
        outcome(lambda: [one.rule for one in module.source_entries(paths, signed).entries])
        == expected
    )


def test_receipts_do_not_vouch_for_a_forged_parent(world, checked):
    world.forge(edit={"risk": "L0"})
    assert {one.risk for one in world.sign().bundle.rules} == {"L2"}
