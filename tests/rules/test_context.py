"""Folders, deferred values and unreadable scripts, as rules see them."""

import pytest

from scarc import Gate
from scarc.rules.context import Deferred

CONTEXT = {"cwd": "/app/web", "project": "/app", "home": "/home/me"}


def gate(condition):
    return Gate.from_source(f"let @sh = shell(c)\nConstraint r {{ block (t, {condition}) }}")


def blocks(condition, script, **context):
    return gate(condition).check("t", {"c": script}, CONTEXT | context).blocked


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("rm a", "/app/web/a"),
        ("cd .. && rm a", "/app/a"),
        ("cd ~ && rm a", "/home/me/a"),
        ('rm "$HOME/a"', "/home/me/a"),
        ('cd /x && rm "${PWD:?}"/a', "/x/a"),
        ("cd /x && rm /a", "/a"),
        ("env -C sub rm a", "/app/web/sub/a"),
    ],
)
def test_a_word_is_a_path_from_its_commands_folder(script, path):
    assert blocks(f'@sh.program == "rm" and path(@sh.operands) == "{path}"', script)
    assert not blocks(f'@sh.program == "rm" and path(@sh.operands) != "{path}"', script)


def test_a_redirection_is_made_in_the_shells_folder():
    assert not blocks('path(@sh.writes) != "/app/web/log"', "git -C sub status > log")


def test_a_rules_own_paths_start_from_the_project():
    assert blocks('path(c) under "web/gen"', "gen/a")
    assert not blocks('path(c) under "gen"', "gen/a")
    assert blocks('path(c) under "gen" and $project == "/app/web"', "gen/a", project=None)


def test_a_project_that_is_only_a_name_keeps_its_meaning():
    assert blocks('path(c) under "gen" and $project == "shop"', "gen/a", project="shop")


@pytest.mark.parametrize(
    ("script", "value", "is_computed", "is_blocked"),
    [
        ("ls; rm a", 1, False, False),
        ("rm -r a", 1, False, True),
        ("ls; rm -f a", 1, True, True),
        ("ls; rm -f a", 2, True, False),
        ("ls; rm -f a", None, True, False),
    ],
)
def test_a_deferred_value_is_computed_only_if_the_verdict_turns_on_it(
    script, value, is_computed, is_blocked
):
    asked = []
    costly = Deferred(lambda: asked.append(1) or value)
    condition = '@sh.flags[*] == "-r" or $n exists and $n == 1 and @sh.flags[*] == "-f"'
    assert blocks(condition, script, n=costly) == is_blocked
    assert asked == [1] * is_computed


@pytest.mark.parametrize(
    ("condition", "meets", "lacks"),
    [
        ('@sh.flags[*] == "-f"', "rm -rf (", "rm -r ("),
        ('@sh.subcommand == "push"', "git push (", "git pull ("),
        ('path(@sh.operands) under "/etc"', "rm /x/../etc/a (", "rm /etc/../a ("),
        ('path(@sh.operands) == "web"', "rm . *.py(N)", "rm a *.py(.)"),
        ('lower(@sh.args[*]) matches "^drop table"', "psql -c 'DROP TABLE a", "psql -c 'DROP a"),
        ('@sh.line matches "^git push"', "sudo git  push; (", "git log; push ("),
        ('@sh.options[*] == "-d=prod"', "psql -d prod (", "psql -U prod ("),
        ('shell(@sh.remote).program == "rm"', "ssh h rm (", "rm ("),
        ("$files[path(.) under path(@sh.operands)] exists", "rm src (", "rm docs ("),
    ],
)
def test_an_unreadable_script_meets_a_test_only_if_its_words_could(condition, meets, lacks):
    assert blocks(condition, meets, files=["/app/web/src/a"])
    assert not blocks(condition, lacks, files=["/app/web/src/a"])


@pytest.mark.parametrize(
    ("script", "is_named"),
    [("rm src/*", True), ("rm s*", True), ("rm *.py", False), ("git rm '*.py'", True)],
)
def test_a_word_with_wildcards_stands_for_what_it_matches(script, is_named):
    condition = "$files[path(.) under path(@sh.operands)] exists"
    assert blocks(condition, script, files=["/app/web/src/a.py"]) == is_named
